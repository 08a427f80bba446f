// Our proxy does not see a remote browser's traffic, so each request is paused over the protocol and checked there.
import { asError, ignore } from '../../../core/errors.ts';
import { targetOf } from '../../../network/dial.ts';
import { hostAndPort, RefusedAddressError } from '../../../network/policy.ts';
import { ownBrand } from '../../../playwright/host/client-hints.ts';
import type { Header } from '../headers.ts';
import type { BrowserRequest } from '../provider.ts';
import type { CdpConnection } from './connection.ts';
import type { PausedResponse, RemoteDownloads } from './downloads.ts';

export interface PausedRequest extends PausedResponse {
  request: { url: string; headers: Record<string, string> };
  responseErrorReason?: string;
}

/** A page makes many requests to a host, and each would otherwise wait for a look-up. */
const verdictMs = 10_000;

export class RemoteRequests {
  readonly #connection: CdpConnection;
  readonly #flow: BrowserRequest;
  readonly #downloads: RemoteDownloads;
  readonly #foreignTabs = new Set<string>();
  readonly #verdicts = new Map<string, Promise<Error | undefined>>();

  constructor(connection: CdpConnection, flow: BrowserRequest, downloads: RemoteDownloads) {
    this.#connection = connection;
    this.#flow = flow;
    this.#downloads = downloads;
  }

  /** The browser's own session comes after a script's routes, and sees redirects, frames and workers too. */
  async enable(): Promise<void> {
    const patterns = [{ requestStage: 'Request' }, { requestStage: 'Response', resourceType: 'Document' }];
    await this.#connection.call('Fetch.enable', { patterns });
  }

  /** A document that was loaded before `enable` is not covered by it until its own interception has changed. */
  async coverExisting(sessionId: string): Promise<void> {
    await Promise.all([
      this.#connection.call('Fetch.enable', { patterns: [{ urlPattern: 'none:' }] }, sessionId),
      this.#connection.call('Fetch.disable', {}, sessionId),
    ]);
  }

  /** For a tab outside the flow's context. A request does not name its context, so that tab's frames are still checked. */
  leaveAlone(targetId: string): void {
    this.#foreignTabs.add(targetId);
  }

  decide(paused: PausedRequest): void {
    const { requestId, responseStatusCode, responseErrorReason } = paused;
    const isResponse = responseStatusCode !== undefined || responseErrorReason !== undefined;
    (isResponse ? this.#onResponse(paused) : this.#onRequest(paused))
      .catch(() => this.#connection.call('Fetch.failRequest', { requestId, errorReason: 'Failed' }))
      // The page has dropped the request.
      .catch(ignore);
  }

  async #onRequest({ requestId, request, frameId }: PausedRequest): Promise<unknown> {
    if (this.#foreignTabs.has(frameId)) return this.#connection.call('Fetch.continueRequest', { requestId });
    const url = new URL(request.url);
    if (!/^https?:$/.test(url.protocol)) {
      const isOwn = /^(blob|data):$/.test(url.protocol);
      const refusal = { requestId, errorReason: 'BlockedByClient' };
      return this.#connection.call(isOwn ? 'Fetch.continueRequest' : 'Fetch.failRequest', refusal);
    }
    const error = await this.#verdictOn(url);
    if (error) {
      this.#flow.onFailure({ target: hostAndPort(...targetOf(url)), error });
      const errorReason = error instanceof RefusedAddressError ? 'BlockedByClient' : 'NameNotResolved';
      return this.#connection.call('Fetch.failRequest', { requestId, errorReason });
    }
    return this.#connection.call('Fetch.continueRequest', { requestId, headers: this.#headersFor(request.headers) });
  }

  #headersFor(given: Record<string, string>): Header[] {
    // A new tab's first request leaves before the tab has the user agent's client hints, and would give the real ones.
    const hasRealHints = this.#flow.options.userAgent && !given['sec-ch-ua']?.includes(ownBrand);
    const valueOf = (name: string, value: string): string =>
      hasRealHints && name.startsWith('sec-ch-ua') ? '' : value;
    const headers = Object.entries(given).map(([name, value]) => ({ name, value: valueOf(name, value) }));
    // Chromium sends a submit again only on a connection that it has used before. So over HTTP/1 none is used twice.
    return [...headers, { name: 'Connection', value: 'close' }];
  }

  async #onResponse(paused: PausedRequest): Promise<void> {
    if (!(await this.#downloads.take(paused)))
      await this.#connection.call('Fetch.continueRequest', { requestId: paused.requestId });
  }

  #verdictOn(url: URL): Promise<Error | undefined> {
    const { origin } = url;
    let verdict = this.#verdicts.get(origin);
    if (!verdict) {
      verdict = this.#flow.egress.policy.addressesOf(...targetOf(url)).then(ignore, asError);
      this.#verdicts.set(origin, verdict);
      void verdict.then((error) => setTimeout(() => this.#verdicts.delete(origin), error ? 0 : verdictMs).unref());
    }
    return verdict;
  }
}
