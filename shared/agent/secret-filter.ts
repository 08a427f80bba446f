import { mapText } from '../core/json.ts';
import { modelTokenPattern } from '../credentials/credential.ts';
import { Masker } from '../credentials/masker.ts';
import type { Secrets } from '../credentials/secrets.ts';

const tokens = new RegExp(modelTokenPattern, 'g');

/**
 * Keeps credentials from the model. All text passes through it, both to the model and from the model to the page.
 * `##KEY##` is a credential only if the node mentions it. If data contains such a token, the model sees `\##KEY##`.
 */
export class SecretFilter {
  readonly keys: Set<string>;
  readonly #secrets: Secrets;
  readonly #hidden: Masker;

  /**
   * `nodeText` is what the workflow's author wrote for the node: its instructions and its script.
   * `hidden` collects the values that are given to `hide`.
   */
  constructor(secrets: Secrets, nodeText: string, hidden = new Masker()) {
    this.#secrets = secrets;
    this.#hidden = hidden;
    this.keys = new Set([...nodeText.matchAll(tokens)].map(([, , key = '']) => key));
  }

  /** Masks text for the model. Real credential tokens must already be placeholders, since literal ones get escaped. */
  toModel(text: string): string {
    const escaped = this.#secrets
      .maskForScript(text)
      .replace(tokens, (token, slash: string, key: string) =>
        this.keys.has(key) ? `${slash}\\${token.slice(slash.length)}` : token,
      );
    return this.#hidden.mask(this.#secrets.tokens.deactivate(escaped));
  }

  /** Replaces credential values with placeholders. */
  mask(text: string): string {
    return this.#secrets.maskForScript(text);
  }

  toPage(text: string): string {
    return text.replace(tokens, (token, slash: string, key: string) => {
      if (!this.keys.has(key)) return token;
      return slash ? token.slice(1) : this.#secrets.tokens.placeholder(key);
    });
  }

  /** Returns text with its credentials' values, to compare it with what a field holds. The result must go nowhere. */
  reveal(text: string): string {
    return this.#secrets.fill(text, 'text', new Set());
  }

  /** Converts a value that the model outputs into plain data, in which no token stands for a credential. */
  toData<T>(value: T): T {
    return mapText(value, (text) => this.#secrets.tokens.deactivate(this.toPage(text)));
  }

  /** Hides a value from the model although it is not a stored credential, such as one that a field has truncated. */
  hide(value: string): void {
    if (value.trim() && !this.containsSecret(value)) this.#hidden.add(value, '[hidden]');
  }

  containsSecret(text: string): boolean {
    return this.#secrets.keysIn(text).size > 0 || this.#hidden.mask(text) !== text;
  }
}
