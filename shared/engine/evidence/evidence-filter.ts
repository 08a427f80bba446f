import { SecretFilter } from '../../agent/secret-filter.ts';
import { limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import type { Masker } from '../../credentials/masker.ts';
import type { Secrets } from '../../credentials/secrets.ts';

/** Only people look at evidence, so this hides pieces of credentials too, such as one that a field has cut short. */
export class EvidenceFilter extends SecretFilter {
  readonly #secrets: Secrets[];
  readonly #hidden: Masker[];

  /** A branch with a profile of its own may still show the run's credentials. */
  constructor({ secrets, runSecrets }: { secrets: Secrets; runSecrets: Secrets }, hidden: Masker[]) {
    super(secrets, '');
    this.#secrets = [...new Set([secrets, runSecrets])];
    this.#hidden = hidden;
  }

  get hasSecrets(): boolean {
    return this.#secrets.some(({ hasSecrets }) => hasSecrets);
  }

  override containsSecret(text: string): boolean {
    return (
      this.#secrets.some((secrets) => secrets.maskErrorForScript(text) !== text) ||
      this.#hidden.some((hidden) => hidden.mask(text) !== text)
    );
  }

  /** Masks text, and cuts it to size. */
  show(text: string, maxBytes: number): string {
    // A page chooses how long its addresses are, and masking takes time.
    let shown = text.slice(0, 4 * limits.errorTextBytes);
    for (const secrets of this.#secrets) shown = secrets.maskMessage(shown);
    for (const hidden of this.#hidden) shown = hidden.mask(shown);
    return cutText(shown, maxBytes).toWellFormed();
  }
}
