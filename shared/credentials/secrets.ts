import type { TOTP } from 'otpauth';
import { LimitError, StepwrightError } from '../core/errors.ts';
import { mapText } from '../core/json.ts';
import { formatBytes, limits } from '../core/limits.ts';
import { BrokenTokens } from './broken-tokens.ts';
import type { Credential, Credentials } from './credential.ts';
import { escapes, type EscapeContext } from './escapes.ts';
import { Masker } from './masker.ts';
import type { OneTimeCodes } from './one-time-codes.ts';
import { answerPrefix, Tokens } from './tokens.ts';
import { readTotp } from './totp.ts';

/** What all steps of a run share. */
interface Known {
  credentials: Map<string, Credential>;
  /** Maps each computed value to its key, oldest first. */
  computed: Map<string, string>;
  computedCount: number;
  masker: Masker;
  brokenTokens: BrokenTokens;
}

/** A run's credentials. They are filled in as a call leaves the host, and masked in everything that comes back. */
export class Secrets {
  readonly tokens: Tokens;
  readonly #runKey: string;
  readonly #profile: string | undefined;
  #known: Known;
  #codes: OneTimeCodes | undefined;
  /** The seeds whose codes the latest fill needed, and this step does not hold. */
  readonly #unclaimed = new Map<string, TOTP>();

  constructor(runKey: string, credentials: Credentials, profile?: string) {
    this.tokens = new Tokens(runKey);
    this.#runKey = runKey;
    this.#profile = profile;
    this.#known = {
      credentials: new Map(),
      computed: new Map(),
      computedCount: 0,
      masker: new Masker(),
      brokenTokens: new BrokenTokens(this.tokens),
    };
    for (const [key, credential] of Object.entries(credentials)) this.add(key, credential);
  }

  /** Returns the same credentials for one step, which has one-time codes of its own. */
  forStep(codes: OneTimeCodes): Secrets {
    const step = new Secrets(this.#runKey, {}, this.#profile);
    step.#known = this.#known;
    step.#codes = codes;
    return step;
  }

  /** Returns the credential's placeholder. */
  add(key: string, credential: Credential): string {
    const { value, plain, totp } = credential;
    const placeholder = this.tokens.placeholder(key);
    this.#known.credentials.set(key, credential);
    // Computed values are left out, because each would cost another scan of every call.
    if (!key.includes(':') || key.startsWith(answerPrefix)) this.#known.brokenTokens.add(key);
    if (!plain && value !== '') this.#known.masker.add(value, placeholder);
    if (totp) this.#known.masker.add(readTotp(value).secret.base32, placeholder);
    return placeholder;
  }

  /** Returns a placeholder for a value computed from `sources`. It is bound to the origins that they have in common. */
  addComputed(kind: 'BASE64' | 'HMAC', value: string, sources: Set<string>): string {
    const credential = this.#computedFrom(sources, value);
    return this.add(this.#computedKey(kind, value), credential);
  }

  /** Returns a placeholder for each character of `value`. One character cannot be masked, but the whole still is. */
  addCharacters(value: string, sources: Set<string>): string[] {
    return Array.from(value, (character, index) => {
      const credential = { ...this.#computedFrom(sources, character), plain: true };
      // Equal characters get different placeholders, or the script could see which are equal.
      return this.add(this.#computedKey('CHARACTER', JSON.stringify([index, value, ...sources])), credential);
    });
  }

  #computedFrom(sources: Set<string>, value: string): Credential {
    const from = [...sources].flatMap((key) => this.#known.credentials.get(key) ?? []);
    const [first, ...others] = from.flatMap(({ origins = [] }) => (origins.length > 0 ? [origins] : []));
    const origins = first?.filter((origin) => others.every((list) => list.includes(origin)));
    if (origins?.length === 0)
      throw new StepwrightError(
        'CredentialError',
        'These credentials are bound to different origins, so a value computed from them could not be sent anywhere. Bind them to a common origin.',
      );
    return { value, origins, plain: from.every(({ plain }) => plain) };
  }

  #computedKey(kind: string, value: string): string {
    const key = this.#known.computed.get(value) ?? `${kind}:${++this.#known.computedCount}`;
    this.#known.computed.delete(value);
    this.#known.computed.set(value, key);
    for (const [oldValue, oldKey] of this.#known.computed) {
      if (this.#known.computed.size <= limits.computedTokens) break;
      this.#known.computed.delete(oldValue);
      this.#known.credentials.delete(oldKey);
      this.#known.masker.remove(oldValue);
    }
    return key;
  }

  /** Masks a value without making it available to fill in. */
  hide(key: string, value: string): void {
    this.#known.masker.add(value, this.tokens.placeholder(key));
  }

  has(key: string): boolean {
    return this.#known.credentials.has(key);
  }

  /** Replaces placeholders with values, and adds their keys to `used`. `added` totals the length inserted in a call. */
  fill(text: string, context: EscapeContext, used: Set<string>, added = { length: 0 }): string {
    return this.tokens.replace(text, (key, offset) => {
      used.add(key);
      const escaped = escapes[context](this.#valueOf(key, context), text.slice(0, offset));
      added.length += escaped.length;
      if (added.length <= limits.messageBytes) return escaped;
      throw new LimitError(
        `The credentials in one call would take more than ${formatBytes(limits.messageBytes)}. Use fewer tokens.`,
      );
    });
  }

  /**
   * Returns the result of `fillAll`, which calls `fill` and has no other effect. If that needs a one-time code which this
   * step does not hold, this waits for an unused one and fills again. Only then is the result a promise.
   */
  withUnusedCodes<T>(fillAll: () => T): T | Promise<T> {
    this.#unclaimed.clear();
    const filled = fillAll();
    const [unclaimed] = this.#unclaimed;
    if (!unclaimed || !this.#codes) return filled;
    return this.#codes.claim(...unclaimed).then(() => this.withUnusedCodes(fillAll));
  }

  /** Call this when a script has ended. */
  dropCodes(): void {
    this.#codes?.drop();
  }

  /** Throws if `text`, which is about to be sent, holds the remains of a placeholder. */
  checkTokensAreWhole(text: string): void {
    this.#known.brokenTokens.check(text);
  }

  isBound(key: string): boolean {
    return !!this.#known.credentials.get(key)?.origins?.length;
  }

  /** Throws unless all the credentials may be sent to `url`. An undefined `url` stands for any origin. */
  checkDestination(keys: Iterable<string>, url: string | undefined): void {
    const origin = url === undefined ? undefined : (URL.parse(url)?.origin ?? 'null');
    for (const key of keys) {
      const origins = this.#known.credentials.get(key)?.origins ?? [];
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
    return this.#known.masker.mask(text);
  }

  /** Like `maskForScript`, and also masks pieces of values, which Playwright's errors quote from the page. */
  maskErrorForScript(text: string): string {
    return this.#known.masker.maskWithPieces(text);
  }

  /** Every value that is filled in or masked, with its key. That includes one-time codes and computed values. */
  entries(): [value: string, key: string][] {
    const { credentials, masker } = this.#known;
    const keyOf = (placeholder: string): string => this.tokens.replace(placeholder, (key) => key);
    return [
      ...[...credentials].map(([key, { value }]): [string, string] => [value, key]),
      ...masker.entries().map(([value, placeholder]): [string, string] => [value, keyOf(placeholder)]),
    ];
  }

  get hasCredentials(): boolean {
    return this.#known.credentials.size > 0;
  }

  /** Changes whenever there is a new value to mask. */
  get revision(): symbol {
    return this.#known.masker.revision;
  }

  get hasSecrets(): boolean {
    return !this.#known.masker.isEmpty;
  }

  /** Replaces values and placeholders with `##KEY##`. Everything that is stored or shown passes through this. */
  mask<T>(value: T): T {
    return mapText(value, (text) => this.tokens.deactivate(this.#known.masker.mask(text)));
  }

  /** Like `mask`, and also masks pieces of values. It is for text that only people read, such as errors and logs. */
  maskMessage<T>(value: T): T {
    return mapText(value, (text) => this.tokens.deactivate(this.#known.masker.maskWithPieces(text)));
  }

  #valueOf(key: string, context: EscapeContext): string {
    const credential = this.#known.credentials.get(key);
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
    const totp = readTotp(credential.value);
    const { code, isHeld } = this.#codes?.current(totp) ?? { code: totp.generate(), isHeld: true };
    // The site never sees a selector, so a code in one is not used up.
    if (!isHeld && context !== 'selector') this.#unclaimed.set(key, totp);
    this.#known.masker.add(code, this.tokens.placeholder(key));
    return code;
  }
}
