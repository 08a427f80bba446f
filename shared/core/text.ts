import { closest, distance } from 'fastest-levenshtein';
import { InputError } from './errors.ts';

const utf8 = new TextDecoder('utf-8', { fatal: true });
const maxNamesCompared = 1000;

export function decodeText(bytes: Uint8Array, source: string): string {
  try {
    return utf8.decode(bytes);
  } catch (cause) {
    throw new InputError(`${source} is not UTF-8 text. Save it again with the encoding UTF-8.`, { cause });
  }
}

export const lineEnding = /\r\n?|\n/g;

export function cutText(text: string, maxBytes: number): string {
  if (Buffer.byteLength(text) <= maxBytes) return text;
  const ellipsis = '…';
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(maxBytes - Buffer.byteLength(ellipsis)));
  return text.slice(0, read) + ellipsis;
}

/** Returns a hint for an unknown name: the closest known name, or else the list of them. */
export function suggest(unknown: string, known: Iterable<string>): string {
  // The cap keeps this quick when there are many mistakes and many names.
  const names = Iterator.from(known).take(maxNamesCompared).toArray();
  if (names.length === 0) return 'There are none.';
  const nearest = names.find((name) => name.toLowerCase() === unknown.toLowerCase()) ?? closest(unknown, names);
  if (distance(unknown.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, unknown.length / 3)) {
    return `Did you mean "${nearest}"?`;
  }
  return `Use one of: ${names.slice(0, 20).join(', ')}${names.length > 20 ? ', …' : '.'}`;
}
