// Answers requests from saved traffic, in the order in which the site's state changed.
import { isSafeMethod } from '../../network/submits.ts';
import { notFound } from '../http/fake-site.ts';
import type { HttpAnswer, HttpRequest } from '../http/messages.ts';
import { distanceBetween, type ChangingValues } from './changing.ts';
import type { Exchange, Submission } from './format.ts';
import { any, nearest } from './patterns.ts';

interface Entry {
  index: number;
  exchange: Exchange;
}

/** How far one place has come in the traffic. */
interface Progress {
  used: Set<Entry>;
  lastSubmit: number;
}

const assetType = /^(image|font|audio|video)\/|css|javascript/;

export function kindOf({ client, headers }: HttpRequest): Exchange['kind'] {
  if (client === 'script') return 'script';
  return headers['upgrade-insecure-requests'] ? 'navigation' : 'background';
}

export class Playback {
  /** The requests that the run depends on, and to which the site's reply is not known. */
  readonly unrecorded: Submission[] = [];
  /** The request that each exchange has answered first. */
  readonly answered = new Map<Exchange, Submission>();
  readonly #entries: Entry[];
  readonly #byUrl: Map<string, Entry[]>;
  readonly #submits: Map<string, Entry[]>;
  readonly #changing: ChangingValues | undefined;
  readonly #progress = new Map<string, Progress>();

  /** With `changing`, a value that the run has made up matches any other. */
  constructor(exchanges: Exchange[], changing?: ChangingValues) {
    this.#entries = exchanges.map((exchange, index) => ({ index, exchange }));
    this.#byUrl = Map.groupBy(this.#entries, ({ exchange: { url } }) => (url.includes(any) ? any : url));
    // A page's background requests come in no fixed order, so they hold nothing back.
    const submits = this.#entries.filter(
      ({ exchange }) => !isSafeMethod(exchange.method) && exchange.kind !== 'background',
    );
    this.#submits = Map.groupBy(submits, ({ exchange }) => exchange.place);
    this.#changing = changing;
  }

  answer(sent: HttpRequest, request: Submission): HttpAnswer {
    const distanceTo = ({ exchange }: Entry): number =>
      distanceBetween(this.#changing?.inRequest(exchange, request) ?? exchange, request);
    const mayBeUnchanged = Object.keys(sent.headers).some((name) => name.startsWith('if-'));
    const sameUrl = [request.url, any].flatMap((url) => this.#byUrl.get(url) ?? []);
    const candidates = (sameUrl.length === 0 && this.#changing ? this.#entries : sameUrl).filter(
      ({ exchange }) => mayBeUnchanged || exchange.reply?.status !== 304,
    );
    const entry = this.#next(nearest(candidates, distanceTo), request);
    const isAwaited = kindOf(sent) !== 'background';
    if (!entry) {
      if (isAwaited || !isSafeMethod(request.method)) this.unrecorded.push(request);
      return notFound('The saved test has no reply to this request.');
    }
    const { exchange } = entry;
    // The nearest reply lets the run go on, so that the test reports the field and not a timeout.
    const isAsset = !isAwaited && assetType.test(String(exchange.reply?.headers['content-type']));
    if (isSafeMethod(request.method) && distanceTo(entry) > 0 && !isAsset) this.unrecorded.push(request);
    if (!this.answered.has(exchange)) this.answered.set(exchange, request);
    return exchange;
  }

  #next(equals: Entry[], { place, method }: Submission): Entry | undefined {
    // A lane may do what another did when the test was saved.
    const source = equals.some(({ exchange }) => exchange.place === place) ? place : equals[0]?.exchange.place;
    const entries = equals.filter(({ exchange }) => exchange.place === source);
    const key = JSON.stringify([place, source]);
    const progress = this.#progress.get(key) ?? { used: new Set(), lastSubmit: -1 };
    this.#progress.set(key, progress);

    const isSubmit = !isSafeMethod(method);
    const entry = isSubmit
      ? (entries.find((each) => !progress.used.has(each)) ?? entries.at(-1))
      : nextToRead(entries, progress, source === place ? (this.#submits.get(place) ?? []) : []);
    if (!entry) return undefined;
    progress.used.add(entry);
    if (isSubmit && entry.exchange.kind !== 'background') progress.lastSubmit = entry.index;
    return entry;
  }
}

/** A script may look more or less often than it did, and must still see each submit's effect only after that submit. */
function nextToRead(entries: Entry[], { used, lastSubmit }: Progress, submits: Entry[]): Entry | undefined {
  const next = entries.find((entry) => !used.has(entry) && entry.index > lastSubmit);
  const previous = entries.findLast(({ index }) => index < (next?.index ?? Infinity));
  const nextSubmit = submits.find((entry) => !used.has(entry) && entry.index > lastSubmit);
  const isTooEarly = next && nextSubmit && nextSubmit.index < next.index;
  return next && !isTooEarly ? next : (previous ?? next);
}
