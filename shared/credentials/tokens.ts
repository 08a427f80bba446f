import { createHmac } from 'node:crypto';
import { keyPattern } from './credential.ts';
import { placeholderPattern, placeholderPrefix } from './placeholder.ts';

const token = new RegExp(`##(${keyPattern})##`, 'g');

/** The prefix of a secret answer's key. A `##KEY##` token cannot contain it, so an author cannot refer to one. */
export const answerPrefix = 'answer:';
const placeholder = new RegExp(placeholderPattern, 'g');

/**
 * A script holds a placeholder wherever its author wrote `##KEY##`. Placeholders are signed with the run's random key,
 * so input data cannot forge one, and a leaked placeholder reveals no other.
 */
export class Tokens {
  readonly #runKey: string;

  constructor(runKey: string) {
    this.#runKey = runKey;
  }

  placeholder(key: string): string {
    return `${placeholderPrefix}${this.signature(key)}${Buffer.from(key).toString('hex')}x`;
  }

  signature(key: string): string {
    return createHmac('sha256', this.#runKey).update(key).digest('hex').slice(0, 24);
  }

  /** Replaces each `##KEY##` with its placeholder. Call it only on text that the workflow's author wrote. */
  activate(authored: string): string {
    return authored.replace(token, (_match, key: string) => this.placeholder(key));
  }

  /**
   * Turns placeholders back into `##KEY##`, or into just the kind for a computed value.
   * A secret answer's placeholder is kept, because it must still work after being stored in a variable.
   */
  deactivate(text: string): string {
    return this.replace(text, (key) =>
      key.startsWith(answerPrefix) ? this.placeholder(key) : `##${key.replace(/:.*/, '')}##`,
    );
  }

  deactivateBytes(bytes: Buffer): Buffer {
    return bytes.includes(placeholderPrefix) ? Buffer.from(this.deactivate(bytes.toString('latin1')), 'latin1') : bytes;
  }

  replace(text: string, valueOf: (key: string, offset: number) => string): string {
    if (!text.includes(placeholderPrefix)) return text;
    return text.replace(placeholder, (match, hex: string, offset: number) => {
      const key = Buffer.from(hex, 'hex').toString();
      return match === this.placeholder(key) ? valueOf(key, offset) : match;
    });
  }
}
