// Finds what is new in every run, such as a time, a random id or a cache-buster, by comparing two runs of the same scripts.
import type { Json } from '../../core/json.ts';
import type { DescribedRequest } from '../http/fields.ts';
import type { Outcome, SavedTest } from './format.ts';
import { any, combine, matches, mismatchesOf, pairUp } from './patterns.ts';

const words = /([\p{L}\p{N}#:.+_/=-]+)/u;
const csrfField = /csrf|xsrf|authenticity_token|verificationtoken|__viewstate$|__eventvalidation|nonce|^\??_?token$/i;

/** Which of a run's sessions a request gets its token from can depend on timing, so no token is compared. */
export function withoutCsrfTokens<T extends DescribedRequest>(request: T): T {
  const isToken = (name: string, value: Json): boolean =>
    csrfField.test(name) && typeof value === 'string' && /^[^\s#]{16,}$/.test(value);
  const fields = Object.entries(request.fields).map(([name, value]) => [name, isToken(name, value) ? any : value]);
  return { ...request, fields: Object.fromEntries(fields) as T['fields'] };
}

export function distanceBetween(expected: DescribedRequest, actual: DescribedRequest): number {
  if (expected.method !== actual.method || !matches(expected.url, actual.url)) return Infinity;
  return mismatchesOf(expected.fields, actual.fields).length;
}

export class ChangingValues {
  readonly #known: Buffer[];
  readonly #isMadeUp = new Map<string, boolean>();

  constructor({ setup, uploads, exchanges }: SavedTest) {
    const replies = exchanges.flatMap(({ reply }) => (reply ? [reply] : []));
    const given = [setup.request, setup.answers, setup.modelReplies, replies.map(({ headers }) => headers.location)];
    this.#known = [Buffer.from(JSON.stringify(given)), ...uploads.values(), ...replies.map(({ body }) => body)];
  }

  /** Returns `first`, with `<any>` for what `second` has made up in its place. */
  inRequest<T extends DescribedRequest>(first: T, second: DescribedRequest): T {
    const [segments, others] = [first.url.split('/'), second.url.split('/')];
    const isAlike = segments.length === others.length && segments[2] === others[2];
    const url = isAlike ? this.#in(segments, others).join('/') : first.url;
    return { ...first, url, fields: this.#in(first.fields, second.fields) };
  }

  /** Runs that took different paths differ for a reason, so nothing is learnt from them. */
  inOutcome(first: Outcome, second: Outcome): Outcome {
    if (mismatchesOf(first.path, second.path).length > 0) return first;
    const pairs = pairUp(
      first.submitted,
      second.submitted,
      (one, other) => distanceBetween(this.inRequest(one, other), other) + Number(one.place !== other.place),
    );
    const { status = null, outcome = null } = first.result;
    return {
      path: first.path,
      result: { ...this.#in(first.result, second.result), status, outcome },
      submitted: first.submitted.map((one) => this.inRequest(one, pairs.get(one) ?? one)),
    };
  }

  #in<T extends Json>(first: T, second: Json): T {
    return combine(first, second, (one, other) => {
      if (matches(one, other)) return one;
      if (typeof one === 'string' && typeof other === 'string') return this.#inText(one, other);
      return typeof one === 'number' && typeof other === 'number' && this.#changes(`${one}`, `${other}`) ? any : one;
    });
  }

  #inText(first: string, second: string): string {
    const [parts, others] = [first.split(words), second.split(words)];
    if (parts.length !== others.length) return first;
    return parts.map((part, index) => (this.#changes(part, others[index] ?? '') ? any : part)).join('');
  }

  /** A value that comes from the inputs or from the site is not made up, and a difference in it is a fault. */
  #changes(first: string, second: string): boolean {
    if (first === second || first === '' || (first + second).includes('##')) return false;
    const isMadeUp = this.#isMadeUp.get(second) ?? !this.#known.some((bytes) => bytes.includes(second));
    this.#isMadeUp.set(second, isMadeUp);
    return isMadeUp;
  }
}
