// Encodes a script's file name for stack traces. V8 ignores a sourceURL that has spaces or quotes.
// Guest code imports this, so it imports nothing.

export function sourceUrlOf(file: string): string {
  return file.replace(/[\s"'%()]/g, (character) => `%${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function fileOfSourceUrl(url: string): string {
  return url.replace(/%([0-9a-f]{4})/g, (_match, hex: string) => String.fromCharCode(parseInt(hex, 16)));
}
