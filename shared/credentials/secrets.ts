import { StepwrightError } from '../core/errors.ts';
import { mapText } from '../core/json.ts';
import type { Credential, Credentials } from './credential.ts';
import { escapes, type Surroundings } from './escapes.ts';
import { Masker } from './masker.ts';
import { Tokens } from './tokens.ts';
import { readTotp } from './totp.ts';

/** A run's credentials: filled in as a call leaves the host, and masked in all that comes back. */
export class Secrets {
  readonly tokens: Tokens;
  readonly #credentials: Map<string, Credential>;
  readonly #masker = new Masker();
  readonly #profile: string | undefined;

  constructor(runKey: string, credentials: Credentials, profile?: string) {
    this.tokens = new Tokens(runKey);
    this.#credentials = new Map(Object.entries(credentials));
    this.#profile = profile;
    for (const [key, { value, plain, totp }] of this.#credentials) {
      if (!plain) this.#masker.add(value, this.tokens.placeholder(key));
      if (totp) this.#masker.add(readTotp(value).secret.base32, this.tokens.placeholder(key));
    }
  }

  /** Puts values in the place of placeholders, and adds their keys to `used`. */
  fill(text: string, surroundings: Surroundings, used: Set<string>): string {
    return this.tokens.replace(text, (key, offset) => {
      used.add(key);
      return escapes[surroundings](this.#valueOf(key), text.slice(0, offset));
    });
  }

  isBound(key: string): boolean {
    return !!this.#credentials.get(key)?.origins?.length;
  }

  /** Throws unless every one of the credentials may go to `url`. Undefined means any host that a page talks to. */
  checkDestination(keys: Iterable<string>, url: string | undefined): void {
    const origin = url === undefined ? undefined : (URL.parse(url)?.origin ?? 'null');
    for (const key of keys) {
      const origins = this.#credentials.get(key)?.origins ?? [];
      if (origins.length === 0 || (origin && origins.includes(origin))) continue;
      const refused = origin
        ? `so it is refused for ${origin === 'null' ? 'a page with no origin' : origin}. To allow that, set it again with --origin`
        : 'and this call could hand it to any origin. Pass it in a call to one frame or one request';
      throw new StepwrightError('CredentialError', `##${key}## is bound to ${origins.join(', ')}, ${refused}.`);
    }
  }

  /** The keys of the credentials whose values are in `text`. */
  keysIn(text: string): Set<string> {
    const keys = new Set<string>();
    this.tokens.replace(this.maskForScript(text), (key) => (keys.add(key), ''));
    return keys;
  }

  /** A script gets placeholders, so that it can compare or type again what it reads back. */
  maskForScript(text: string): string {
    return this.#masker.mask(text);
  }

  get hasSecrets(): boolean {
    return !this.#masker.isEmpty;
  }

  /** For all that is stored or shown: values and placeholders become `##KEY##`. */
  mask<T>(value: T): T {
    return mapText(value, (text) => this.tokens.deactivate(this.#masker.mask(text)));
  }

  #valueOf(key: string): string {
    const credential = this.#credentials.get(key);
    if (!credential) {
      const [where, name] = this.#profile ? [`the profile "${this.#profile}"`, this.#profile] : ['this run', 'NAME'];
      const remedy = `Add it with "profile set ${name} ${key}"${this.#profile ? '' : ', and run with --profile NAME'}.`;
      throw new StepwrightError('CredentialError', `There is no credential ${key} in ${where}. ${remedy}`);
    }
    if (!credential.totp) return credential.value;
    const code = readTotp(credential.value).generate();
    this.#masker.add(code, this.tokens.placeholder(key));
    return code;
  }
}
