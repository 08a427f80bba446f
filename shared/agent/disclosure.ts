import { mapText } from '../core/json.ts';
import { modelTokenPattern } from '../credentials/credential.ts';
import { Masker } from '../credentials/masker.ts';
import type { Secrets } from '../credentials/secrets.ts';

const tokens = new RegExp(modelTokenPattern, 'g');

/**
 * All text passes here on its way to the model, and on its way from the model to the page.
 * `##KEY##` means a credential only if the node names it. Where data spells such a token, the model sees `\##KEY##`.
 */
export class Disclosure {
  readonly keys: Set<string>;
  readonly #secrets: Secrets;
  readonly #hidden = new Masker();

  /** `authored` is the node's own text. */
  constructor(secrets: Secrets, authored: string) {
    this.#secrets = secrets;
    this.keys = new Set([...authored.matchAll(tokens)].map(([, , key = '']) => key));
  }

  /** For text in which each true token is a placeholder. */
  toModel(text: string): string {
    const escaped = this.#secrets
      .maskForScript(text)
      .replace(tokens, (token, slash: string, key: string) =>
        this.keys.has(key) ? `${slash}\\${token.slice(slash.length)}` : token,
      );
    return this.#hidden.mask(this.#secrets.tokens.deactivate(escaped));
  }

  /** With placeholders for values, as text from the page has them. */
  masked(text: string): string {
    return this.#secrets.maskForScript(text);
  }

  toPage(text: string): string {
    return text.replace(tokens, (token, slash: string, key: string) => {
      if (!this.keys.has(key)) return token;
      return slash ? token.slice(1) : this.#secrets.tokens.placeholder(key);
    });
  }

  /** For what the model hands on as data, where no token has a meaning. */
  toData<T>(value: T): T {
    return mapText(value, (text) => this.#secrets.tokens.deactivate(this.toPage(text)));
  }

  /** Keeps from the model a value that is no stored credential, such as one that a field has cut short. */
  hide(value: string): void {
    if (value.trim() && !this.holdsASecret(value)) this.#hidden.add(value, '[hidden]');
  }

  holdsASecret(text: string): boolean {
    return this.#secrets.keysIn(text).size > 0 || this.#hidden.mask(text) !== text;
  }
}
