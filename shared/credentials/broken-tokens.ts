// A script that cuts or encodes a placeholder would send its letters to the site in place of the credential.
import { StepwrightError } from '../core/errors.ts';
import { placeholderPrefix } from './placeholder.ts';
import type { Tokens } from './tokens.ts';

/** This much of a signature is not in any text by chance, even in a large body. */
const tellingLength = 12;
/** Longer base64 is a document, such as a saved page, in which a masked value does no harm. */
const longestEncoded = 1000;

export function brokenTokenError(key?: string): StepwrightError {
  const token = key === undefined ? "a credential's token" : `the token ##${key.replace(/:.*/, '')}##`;
  return new StepwrightError(
    'CredentialError',
    `The script has cut or encoded ${token}, so the site would get a placeholder's letters and not the value. ` +
      "Pass the token whole. To enter it box by box, use characters() from 'system/credentials'; to encode it, base64().",
  );
}

/** Recognises what is left of known placeholders after slicing, a change of case, or base64. */
export class BrokenTokens {
  readonly #tokens: Tokens;
  readonly #traces = new Map<string, { cut: RegExp; encoded: string[] }>();

  constructor(tokens: Tokens) {
    this.#tokens = tokens;
  }

  add(key: string): void {
    const placeholder = this.#tokens.placeholder(key);
    const signature = this.#tokens.signature(key);
    this.#traces.set(key, {
      cut: new RegExp(`${placeholder.slice(0, tellingLength)}|${signature.slice(-tellingLength)}`, 'i'),
      // Base64 spells a text in one of three ways, depending on where it starts.
      encoded: [0, 1, 2].map((start) => btoa(signature.slice(start, start + tellingLength))),
    });
  }

  check(text: string): void {
    if (text.length < tellingLength || this.#traces.size === 0) return;
    const rest = this.#tokens.replace(text, () => ' ');
    for (const [key, { cut, encoded }] of this.#traces) {
      const isEncoded = rest.length <= longestEncoded && encoded.some((trace) => rest.includes(trace));
      if (isEncoded || cut.test(rest)) throw brokenTokenError(key);
    }
  }
}

/** Watches what one script enters, call after call, for the first letters of a placeholder. */
export class EnteredText {
  #spelled = '';

  check(text: string): void {
    if (text === '') return;
    const continues = this.#spelled !== '' && startsPlaceholder(this.#spelled + text);
    this.#spelled = continues ? this.#spelled + text : startsPlaceholder(text) ? text : '';
    // Fewer letters could be ordinary text, and do not yet complete a code or a PIN.
    if (this.#spelled.length >= (continues ? 3 : 4)) throw brokenTokenError();
  }
}

function startsPlaceholder(text: string): boolean {
  return placeholderPrefix.startsWith(text) || new RegExp(`^${placeholderPrefix}[0-9a-f]{1,23}$`).test(text);
}
