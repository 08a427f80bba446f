import { LimitError, StepwrightError } from '../core/errors.ts';
import { mapText } from '../core/json.ts';
import { formatBytes, limits } from '../core/limits.ts';
import type { Credential, Credentials } from './credential.ts';
import { escapes, type EscapeContext } from './escapes.ts';
import { Masker } from './masker.ts';
import { answerPrefix, Tokens } from './tokens.ts';
import { readTotp } from './totp.ts';

/** A run's credentials. They are filled in as a call leaves the host, and masked in everything that comes back. */
export class Secrets {
  readonly tokens: Tokens;
  readonly #credentials = new Map<string, Credential>();
  /** Maps each computed value to its key, oldest first. */
  readonly #computed = new Map<string, string>();
  #computedCount = 0;
  readonly #masker = new Masker();
  readonly #profile: string | undefined;

  constructor(runKey: string, credentials: Credentials, profile?: string) {
    this.tokens = new Tokens(runKey);
    this.#profile = profile;
    for (const [key, credential] of Object.entries(credentials)) this.add(key, credential);
  }

  /** Returns the credential's placeholder. */
  add(key: string, credential: Credential): string {
    const { value, plain, totp } = credential;
    const placeholder = this.tokens.placeholder(key);
    this.#credentials.set(key, credential);
    if (!plain && value !== '') this.#masker.add(value, placeholder);
    if (totp) this.#masker.add(readTotp(value).secret.base32, placeholder);
    return placeholder;
  }

  /** Returns a placeholder for a value computed from `sources`. It is bound to the origins that they have in common. */
  addComputed(kind: 'BASE64' | 'HMAC', value: string, sources: Set<string>): string {
    const from = [...sources].flatMap((key) => this.#credentials.get(key) ?? []);
    const [first, ...others] = from.flatMap(({ origins = [] }) => (origins.length > 0 ? [origins] : []));
    const origins = first?.filter((origin) => others.every((list) => list.includes(origin)));
    if (origins?.length === 0)
      throw new StepwrightError(
        'CredentialError',
        'These credentials are bound to different origins, so a value computed from them could not be sent anywhere. Bind them to a common origin.',
      );

    const key = this.#computed.get(value) ?? `${kind}:${++this.#computedCount}`;
    this.#computed.delete(value);
    this.#computed.set(value, key);
    for (const [oldValue, oldKey] of this.#computed) {
      if (this.#computed.size <= limits.computedTokens) break;
      this.#computed.delete(oldValue);
      this.#credentials.delete(oldKey);
      this.#masker.remove(oldValue);
    }
    return this.add(key, { value, origins, plain: from.every(({ plain }) => plain) });
  }

  /** Masks a value without making it available to fill in. */
  hide(key: string, value: string): void {
    this.#masker.add(value, this.tokens.placeholder(key));
  }

  has(key: string): boolean {
    return this.#credentials.has(key);
  }

  /** Replaces placeholders with values, and adds their keys to `used`. `added` totals the length inserted in a call. */
  fill(text: string, context: EscapeContext, used: Set<string>, added = { length: 0 }): string {
    return this.tokens.replace(text, (key, offset) => {
      used.add(key);
      const escaped = escapes[context](this.#valueOf(key), text.slice(0, offset));
      added.length += escaped.length;
      if (added.length <= limits.messageBytes) return escaped;
      throw new LimitError(
        `The credentials in one call would take more than ${formatBytes(limits.messageBytes)}. Use fewer tokens.`,
      );
    });
  }

  isBound(key: string): boolean {
    return !!this.#credentials.get(key)?.origins?.length;
  }

  /** Throws unless all the credentials may be sent to `url`. An undefined `url` stands for any origin. */
  checkDestination(keys: Iterable<string>, url: string | undefined): void {
    const origin = url === undefined ? undefined : (URL.parse(url)?.origin ?? 'null');
    for (const key of keys) {
      const origins = this.#credentials.get(key)?.origins ?? [];
      if (origins.length === 0 || (origin && origins.includes(origin))) continue;
      const refused = origin
        ? `so it is refused for ${origin === 'null' ? 'a page with no origin' : origin}. To allow that, set it again with --origin`
        : 'and this call could send it to any origin. Pass it in a call to one frame or one request';
      throw new StepwrightError(
        'CredentialError',
        `##${key.replace(/:.*/, '')}## is bound to ${origins.join(', ')}, ${refused}.`,
      );
    }
  }

  /** Returns the keys of the credentials whose values are in `text`. */
  keysIn(text: string): Set<string> {
    const keys = new Set<string>();
    this.tokens.replace(this.maskForScript(text), (key) => (keys.add(key), ''));
    return keys;
  }

  /** Replaces values with placeholders, so that a script can still compare or retype what it reads. */
  maskForScript(text: string): string {
    return this.#masker.mask(text);
  }

  get hasSecrets(): boolean {
    return !this.#masker.isEmpty;
  }

  /** Replaces values and placeholders with `##KEY##`. Everything that is stored or shown passes through this. */
  mask<T>(value: T): T {
    return mapText(value, (text) => this.tokens.deactivate(this.#masker.mask(text)));
  }

  #valueOf(key: string): string {
    const credential = this.#credentials.get(key);
    if (!credential && key.includes(':')) {
      const remedy = key.startsWith(answerPrefix)
        ? 'A secret answer is kept until its run ends. Ask again.'
        : `Only the newest ${limits.computedTokens} computed values are kept. Compute each just before its use.`;
      throw new StepwrightError('CredentialError', `This token's value is gone. ${remedy}`);
    }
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
