// Finds a value in text that has escaped it for a URL, JSON, JavaScript, HTML or YAML, possibly twice over.

const shortValueLength = 8;
const wordCharacter = /[\p{L}\p{N}]/u;
// An escape such as %20 or \n ends in a letter or a digit, and is not part of the word after it.
const wordStart = String.raw`(?<=^|[^\p{L}\p{N}]|%(?:25)?\p{AHex}{2}|(?:\\|%5[cC])(?:[bfnrt]|x\p{AHex}{2}|u\p{AHex}{4}))`;
const wordEnd = `(?!${wordCharacter.source})`;
const entityNames: Partial<Record<string, string>> = {
  '&': 'amp',
  '<': 'lt',
  '>': 'gt',
  '"': 'quot',
  "'": 'apos',
  '\u00a0': 'nbsp',
};

// These match the punctuation of an escape, which a second round of escaping changes.
const percent = '%(?:25)?';
const backslash = String.raw`(?:\\{1,2}|%5[cC])`;
const entity = (name: string): string => String.raw`(?:&|&amp;|%26|\\u0026)${name}(?:;|%3[bB])`;
const backslashesBefore = ['', String.raw`\\`, String.raw`\\{3}`, '%5[cC]'];

/** One position in the pattern: the alternatives that can match there. */
type Segment = RegExp[];
const segmentsBySource = new Map<string, Segment>();
const segmentsByCharacter = new Map<string, Segment>();
const prefixSegments = 8;

/**
 * Tracks all possible matches in parallel, as an NFA does. A single regular expression would backtrack, which takes
 * exponential time on repeated backslashes, and could not be compiled for a value as long as a private key.
 */
export class SecretMatcher {
  /** Finds each place where the value may begin. */
  readonly #starts: RegExp;
  readonly #segments: Segment[] = [];
  /** A match of this many segments reveals enough of the value to be masked, even if the rest was truncated. */
  readonly #revealingLength: number = Infinity;

  constructor(value: string) {
    const characters = Array.from(value);
    const needsWordBoundary = (index: number): boolean =>
      characters.length < shortValueLength && wordCharacter.test(characters.at(index) ?? '');
    if (needsWordBoundary(0)) this.#segments.push(segmentOf([wordStart]));
    for (const [index, character] of characters.entries()) {
      if (/[!-/:-@[-`{-~\s]/.test(character)) this.#segments.push(segmentOf(backslashesBefore));
      const segment = segmentsByCharacter.get(character) ?? segmentOf(encodingsOf(character));
      segmentsByCharacter.set(character, segment);
      // A page may collapse consecutive white space into one space.
      const collapsed = /\s/.test(characters[index - 1] ?? '') ? [''] : encodingsOf(' ');
      this.#segments.push(/\s/.test(character) ? [...new Set([...segment, ...segmentOf(collapsed)])] : segment);
      if (index === shortValueLength - 1) this.#revealingLength = this.#segments.length;
    }
    if (needsWordBoundary(-1)) this.#segments.push(segmentOf([wordEnd]));
    const first = this.#segments
      .slice(0, prefixSegments)
      .map((segment) => segment.map(({ source }) => source).join('|'));
    this.#starts = new RegExp(`(?:${first.join(')(?:')})`, 'gu');
  }

  findIn(text: string): [start: number, end: number][] {
    const found: [number, number][] = [];
    this.#starts.lastIndex = 0;
    for (let match; (match = this.#starts.exec(text));) {
      const { index } = match;
      const end = this.#endIn(text, index);
      if (end !== undefined) found.push([index, end]);
      this.#starts.lastIndex = end ?? index + String.fromCodePoint(text.codePointAt(index) ?? 0).length;
    }
    return found;
  }

  /** Returns the end of a match that begins at `start`. The "…" of text that Playwright truncated also ends one. */
  #endIn(text: string, start: number): number | undefined {
    let ends = [start];
    let truncatedEnd: number | undefined;
    for (const [index, segment] of this.#segments.entries()) {
      if (index >= this.#revealingLength) truncatedEnd = ends.find((end) => text[end] === '…') ?? truncatedEnd;
      ends = advance(text, ends, segment);
      if (ends.length === 0) return truncatedEnd;
    }
    return ends.reduce((a, b) => Math.max(a, b));
  }
}

function advance(text: string, starts: number[], segment: Segment): number[] {
  const ends = new Set<number>();
  for (const start of starts) {
    for (const alternative of segment) {
      alternative.lastIndex = start;
      if (alternative.test(text)) ends.add(alternative.lastIndex);
    }
  }
  return [...ends];
}

function segmentOf(sources: string[]): Segment {
  const segment = segmentsBySource.get(sources.join('|')) ?? sources.map((source) => new RegExp(source, 'uy'));
  segmentsBySource.set(sources.join('|'), segment);
  return segment;
}

/** Returns a pattern for each encoding. None may match one text at two lengths, as only its first match is used. */
function encodingsOf(character: string): string[] {
  const point = character.codePointAt(0) ?? 0;
  const hex = (number: number, width: number): string =>
    number
      .toString(16)
      .padStart(width, '0')
      .replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
  const unicode = character
    .split('')
    .map((unit) => `${backslash}u${hex(unit.charCodeAt(0), 4)}`)
    .join('');
  if (/[A-Za-z0-9]/.test(character)) return [character, unicode];

  const bytes = Array.from(Buffer.from(character), (byte) => hex(byte, 2));
  const [, letter] = /^"\\([bfnrt])"$/.exec(JSON.stringify(character)) ?? [];
  return [
    `\\u{${point.toString(16)}}`,
    unicode,
    ...['%', '%25'].map((sign) => sign + bytes.join(sign)),
    entity(`(?:#|%23)(?:0*${point}|[xX]0*${hex(point, 1)})`),
    ...(character === '&' ? ['&amp;', '(?:&amp;|%26|\\\\u0026)amp(?:;|%3[bB])'] : []),
    character !== '&' && entityNames[character] && entity(entityNames[character]),
    letter && backslash + letter,
    point < 0x100 && `${backslash}x${hex(point, 2)}`,
    point < 0x100 && point >= 0x80 && percent + hex(point, 2),
    character === ' ' && String.raw`\+|%2[bB]`,
    character === "'" && "''",
  ].filter((source) => typeof source === 'string');
}
