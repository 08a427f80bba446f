const shortValueLength = 8;
const wordCharacter = String.raw`[\p{L}\p{N}]`;
// An escape such as %20 or \n ends in a letter or a digit, and is no part of the word after it.
const wordStart = String.raw`(?<=^|[^\p{L}\p{N}]|%[0-9A-Fa-f]{2}|\\[nrt])`;
const entityNames: Partial<Record<string, string>> = {
  '&': 'amp',
  '<': 'lt',
  '>': 'gt',
  '"': 'quot',
  "'": 'apos',
  '\u00a0': 'nbsp',
};

/** Finds secret values in text, however a URL, JSON, HTML or YAML has spelt them. */
export class Masker {
  readonly #secrets = new Map<string, { standIn: string; pattern: string }>();
  #search: { expression: RegExp; standIns: string[] } | undefined;

  add(value: string, standIn: string): void {
    // A page trims what it shows.
    const trimmed = value.trim();
    if (trimmed && trimmed !== value) this.add(trimmed, standIn);
    if (this.#secrets.has(value)) return;
    this.#secrets.set(value, { standIn, pattern: patternOf(value) });
    this.#search = undefined;
  }

  remove(value: string): void {
    this.#secrets.delete(value);
    this.#search = undefined;
  }

  get isEmpty(): boolean {
    return this.#secrets.size === 0;
  }

  mask(text: string): string {
    return this.isEmpty ? text : this.#maskBasicAuth(this.#maskCutOff(this.#maskWhole(text)));
  }

  #maskWhole(text: string): string {
    if (!this.#search) {
      // The longest first, so that a value that contains another is masked whole.
      const secrets = [...this.#secrets].sort(([a], [b]) => b.length - a.length).map(([, secret]) => secret);
      const expression = new RegExp(secrets.map(({ pattern }) => `(${pattern})`).join('|'), 'gu');
      this.#search = { expression, standIns: secrets.map(({ standIn }) => standIn) };
    }
    const { expression, standIns } = this.#search;
    return text.replace(expression, (_match, ...groups: unknown[]) => standIns[groups.findIndex(Boolean)] ?? '');
  }

  /** Playwright shortens long text in its messages, which would show the start of a value. */
  #maskCutOff(text: string): string {
    if (!text.includes('…')) return text;
    return text.replace(/[^…]*(…|$)/g, (piece, ellipsis: string) => {
      for (const [value, { standIn }] of ellipsis ? this.#secrets : []) {
        const start = piece.lastIndexOf(value.slice(0, shortValueLength));
        if (start >= 0 && value.startsWith(piece.slice(start, -1))) return `${piece.slice(0, start)}${standIn}…`;
      }
      return piece;
    });
  }

  #maskBasicAuth(text: string): string {
    return text.replace(/\bBasic ([A-Za-z0-9+/]+=*)/g, (header, encoded: string) => {
      const decoded = Buffer.from(encoded, 'base64').toString();
      const masked = this.#maskWhole(decoded);
      return masked === decoded ? header : `Basic ${masked}`;
    });
  }
}

function patternOf(value: string): string {
  const characters = Array.from(value);
  // A page may fold a run of white space into one space.
  const spelt = (value.match(/\s+|\S/gu) ?? []).map((part) => {
    const exact = Array.from(part, spellingsOf).join('');
    return /\s/u.test(part) && part !== ' ' ? `(?:${exact}| )` : exact;
  });
  if (characters.length >= shortValueLength) return spelt.join('');
  const isWord = (character = ''): boolean => new RegExp(wordCharacter, 'u').test(character);
  return [
    isWord(characters[0]) ? wordStart : '',
    ...spelt,
    isWord(characters.at(-1)) ? `(?!${wordCharacter})` : '',
  ].join('');
}

function spellingsOf(character: string): string {
  const point = character.codePointAt(0) ?? 0;
  const literal = (text: string): string => Array.from(text, (c) => `\\u{${c.codePointAt(0)?.toString(16)}}`).join('');
  const hex = (number: number, width: number): string =>
    number
      .toString(16)
      .padStart(width, '0')
      .replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
  const unicode = character.split('').map((unit) => `\\\\{1,2}u${hex(unit.charCodeAt(0), 4)}`);
  if (/[A-Za-z0-9]/.test(character)) return `(?:${character}|${unicode.join('')})`;

  const spellings = [
    Array.from(Buffer.from(character), (byte) => `%(?:25)?${hex(byte, 2)}`).join(''),
    unicode.join(''),
    `&#0*${point};`,
    `&#x0*${hex(point, 1)};`,
    entityNames[character] && `&${entityNames[character]};`,
    point < 0x20 && `\\\\?${literal(JSON.stringify(character).slice(1, -1))}`,
    point < 0x100 && point >= 0x80 && `%${hex(point, 2)}`,
    character === ' ' && '\\+',
    character === "'" && "''",
    // Escaped once, twice or not at all.
    character === '\\' ? '\\\\{4}|\\\\{2}|\\\\' : `(?:\\\\{3}|\\\\)?${literal(character)}`,
  ];
  return `(?:${spellings.filter(Boolean).join('|')})`;
}
