import { mapText } from '../../core/json.ts';
import { Masker } from '../../credentials/masker.ts';
import type { Secrets } from '../../credentials/secrets.ts';

export function labelOf(key: string): string {
  return `##${key.replace(/:.*/, '').toUpperCase()}##`;
}

/** A plain credential this short, such as a country's code, occurs in any page by chance. */
export function isTooCommon(value: string): boolean {
  return value.length < 8;
}

/** Shows stand-ins, and the values that a run computes from them, as `##KEY##`. */
export class Labels {
  readonly #masker = new Masker();

  constructor(standIns: Record<string, string> = {}) {
    for (const [standIn, label] of Object.entries(standIns)) this.#masker.add(standIn, label);
  }

  learnFrom(secrets: Secrets): void {
    for (const [value, key] of secrets.entries())
      if (/^(BASE64|HMAC):/.test(key)) this.#masker.add(value, labelOf(key));
  }

  apply<T>(value: T): T {
    // A variable holds a secret answer as a placeholder, which is new in every run.
    return mapText(value, (text) => this.#masker.mask(text).replace(/swtoken[0-9a-f]+x/g, labelOf('answer')));
  }
}
