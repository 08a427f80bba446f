// The text of cells, in which a workbook writes a character that XML lacks as `_x000D_`.

export function unescapeText(text: string): string {
  return text.replace(/_x([\da-f]{4})_/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
}

export function escapeText(text: string): string {
  return text.replace(
    /_(?=x[\da-fA-F]{4})|(?![\t\n])[\p{Cc}\uFFFD-\uFFFF]/gu,
    (character) => `_x${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}_`,
  );
}

/** Gathers a text that is in several runs, each with its own font. */
export class RichText {
  #text = '';
  /** A guide to the pronunciation of Japanese is not part of the text. */
  #isGuide = false;

  open(name: string): void {
    if (name === 'rPh') this.#isGuide = true;
  }

  close(name: string, text: string): void {
    if (name === 'rPh') this.#isGuide = false;
    else if (name === 't' && !this.#isGuide) this.#text += text;
  }

  take(): string {
    const text = this.#text;
    this.#text = '';
    return unescapeText(text);
  }
}
