// Page operations that Playwright's public API does not offer.
import type { BrowserContext, Frame, Geolocation, Page } from 'playwright-core';
import { core, serverObject, type Header, type ServerRequest } from './server.ts';

export interface DocumentRequest {
  identity: object;
  method: string;
  url: string;
  status: number;
  /** The request as it was made, before any redirect. */
  first: { method: string; url: string };
  response(): Promise<{ headers: Header[]; body: Buffer }>;
}

/** What scripts have set on a page and its context, and stays set for the next script. */
export interface PageSettings {
  contextHeaders: Record<string, string> | undefined;
  pageHeaders: Record<string, string> | undefined;
  media: Parameters<Page['emulateMedia']>[0];
  geolocation: Geolocation | undefined;
  permissions: { names: string[]; origin: string | undefined }[];
  isOffline: boolean;
}

/** Returns the request that loaded a frame's document. Unlike a listener, this adds no cost to other requests. */
export function documentRequest(frame: Frame): DocumentRequest | undefined {
  const { request } = serverObject(frame)._currentDocument;
  const response = request?._existingResponse();
  if (!request || !response) return undefined;
  const firstOf = (hop: ServerRequest): ServerRequest => (hop._redirectedFrom ? firstOf(hop._redirectedFrom) : hop);
  const first = firstOf(request);
  return {
    identity: request,
    method: request.method(),
    url: request.url(),
    status: response.status(),
    first: { method: first.method(), url: first.url() },
    response: async () => ({ headers: response.headers(), body: await response.body(core().server.nullProgress) }),
  };
}

export function settingsOf(page: Page): PageSettings {
  const { _extraHTTPHeaders, _emulatedMedia } = serverObject(page);
  const { _options, _permissions } = serverObject(page.context());
  const byName = (headers: Header[] | undefined): Record<string, string> | undefined =>
    headers && Object.fromEntries(headers.map(({ name, value }) => [name, value]));
  const media = Object.entries(_emulatedMedia).map(([name, value]) => [name, value === 'no-override' ? null : value]);
  return {
    contextHeaders: byName(_options.extraHTTPHeaders),
    pageHeaders: byName(_extraHTTPHeaders),
    media: media.length > 0 ? (Object.fromEntries(media) as PageSettings['media']) : undefined,
    geolocation: _options.geolocation,
    permissions: [..._permissions].map(([origin, names]) => ({ names, origin: origin === '*' ? undefined : origin })),
    isOffline: _options.offline ?? false,
  };
}

/** Returns the web origins that any frame of the context has been at, or that it was given storage for. */
export function visitedOrigins(context: BrowserContext): string[] {
  return [...serverObject(context)._origins].filter((origin) => origin.startsWith('http'));
}

/** Runs `work` in a world that the page cannot see or change. It fails at once if a dialog or a navigation blocks it. */
export function evaluateAside<T>(frame: Frame, work: () => T): Promise<T> {
  return serverObject(frame).nonStallingEvaluateInExistingContext(`(${String(work)})()`, 'utility') as Promise<T>;
}

/** Stops an endless loop or a hung navigation. A busy page responds only to a CDP session that is already attached. */
export async function interruptPage(page: Page): Promise<void> {
  const session = serverObject(page).delegate._mainFrameSession._client;
  await Promise.all([session.send('Runtime.terminateExecution'), session.send('Page.stopLoading')]);
}

/** Calls `listener` for every request of a context. Listening on the server is cheaper than listening on a client. */
export function watchRequests(context: BrowserContext, listener: (request: ServerRequest) => void): Disposable {
  const server = serverObject(context).on('request', listener);
  return { [Symbol.dispose]: () => void server.off('request', listener) };
}
