import { Pieces, type Match } from './pieces.ts';
import { SecretMatcher } from './secret-matcher.ts';

/** Replaces secret values in text, even where they are escaped for a URL, JSON, HTML or YAML. */
export class Masker {
  readonly #secrets = new Map<string, { replacement: string; matcher: SecretMatcher }>();
  readonly #pieces = new Pieces();
  #revision = Symbol();

  add(value: string, replacement: string): void {
    // A page may show the value without its surrounding white space.
    const trimmed = value.trim();
    if (trimmed && trimmed !== value) this.add(trimmed, replacement);
    if (value === '' || this.#secrets.has(value)) return;
    this.#secrets.set(value, { replacement, matcher: new SecretMatcher(value) });
    this.#pieces.add(value, replacement);
    this.#revision = Symbol();
  }

  remove(value: string): void {
    const secret = this.#secrets.get(value);
    if (secret) this.#pieces.remove(value, secret.replacement);
    this.#secrets.delete(value);
  }

  /** Each value, with what replaces it. */
  entries(): [value: string, replacement: string][] {
    return [...this.#secrets].map(([value, { replacement }]) => [value, replacement]);
  }

  get revision(): symbol {
    return this.#revision;
  }

  get isEmpty(): boolean {
    return this.#secrets.size === 0;
  }

  mask(text: string): string {
    return this.isEmpty ? text : this.#maskBasicAuth(this.#maskValues(text));
  }

  /** Also masks long pieces of the values. Ordinary text may share such a piece, so this must not be used on data. */
  maskWithPieces(text: string): string {
    const masked = this.mask(text);
    return this.isEmpty ? text : replaceMatches(masked, this.#pieces.findIn(masked));
  }

  #maskValues(text: string): string {
    const found: Match[] = [];
    for (const { replacement, matcher } of this.#secrets.values())
      for (const [start, end] of matcher.findIn(text)) found.push({ start, end, replacement });
    return replaceMatches(text, found);
  }

  #maskBasicAuth(text: string): string {
    return text.replace(/\bBasic ([A-Za-z0-9+/]+=*)/g, (header, encoded: string) => {
      const decoded = Buffer.from(encoded, 'base64').toString();
      const masked = this.#maskValues(decoded);
      return masked === decoded ? header : `Basic ${masked}`;
    });
  }
}

function replaceMatches(text: string, found: Match[]): string {
  let [masked, done] = ['', 0];
  // The longest match comes first, so that a value that contains another is masked completely.
  for (const { start, end, replacement } of found.sort((a, b) => a.start - b.start || b.end - a.end))
    if (end > done) [masked, done] = [masked + text.slice(done, start) + replacement, end];
  return masked + text.slice(done);
}
