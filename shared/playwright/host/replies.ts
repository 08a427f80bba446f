// Reports which requests get a reply. Listening on the server is cheaper than listening on a client, and sooner.
import type { EventEmitter } from 'node:events';
import type { BrowserContext } from 'playwright-core';
import { serverObject } from './server.ts';

export interface PageRequest {
  method(): string;
  url(): string;
  resourceType(): string;
  failure(): { errorText: string } | null;
}

export interface PageRequestListener {
  onStart(request: PageRequest): void;
  /** Is called when the reply begins, or when the request fails. It can be called for both. */
  onEnd(request: PageRequest): void;
}

export function watchPageRequests(context: BrowserContext, listener: PageRequestListener): void {
  (serverObject(context) as unknown as EventEmitter)
    .on('request', (request: PageRequest) => listener.onStart(request))
    .on('response', (response: { request(): PageRequest }) => listener.onEnd(response.request()))
    .on('requestfailed', (request: PageRequest) => listener.onEnd(request));
}

type Hop = [progress: unknown, log: string[], url: URL, options: { method: string; headers: object }, body?: Buffer];
type ApiContext = EventEmitter & { _sendRequest: (...hop: Hop) => Promise<unknown> };

/** When a request of `page.request` fails before its reply, the call fails with what `onFailure` returns. */
export function watchApiFailures(
  context: BrowserContext,
  onFailure: (request: { method: string; url: string }, error: unknown) => unknown,
): void {
  const api = serverObject(context).fetchRequest as unknown as ApiContext;
  const send = api._sendRequest;
  if (typeof send !== 'function') throw new Error('Playwright has changed how it sends a request.');
  // A request is known by its headers. Its call also fails when a redirect that answered it does.
  const unanswered = new WeakSet<object>();
  api.on('request', ({ headers }: { headers: object }) => unanswered.add(headers));
  api.on('requestfinished', ({ requestEvent }: { requestEvent: { headers: object } }) =>
    unanswered.delete(requestEvent.headers),
  );
  api._sendRequest = (...hop) =>
    send.apply(api, hop).catch((error: unknown) => {
      const [, , url, { method, headers }] = hop;
      throw unanswered.delete(headers) ? onFailure({ method, url: url.href }, error) : error;
    });
}

/** Calls `onRequest` for each request of a page or of `page.request`, and what that returns with the reply's status. */
export function watchStatuses(
  context: BrowserContext,
  onRequest: (method: string, url: string) => (status: number) => void,
): void {
  const server = serverObject(context);
  const waiting = new WeakMap<object, (status: number) => void>();
  server
    .on('request', (request: PageRequest) => waiting.set(request, onRequest(request.method(), request.url())))
    .on('response', (reply: { request(): PageRequest; status(): number }) =>
      waiting.get(reply.request())?.(reply.status()),
    );
  server.fetchRequest
    .on('request', (request: { method: string; url: URL }) =>
      waiting.set(request, onRequest(request.method, request.url.href)),
    )
    .on('requestfinished', ({ requestEvent, statusCode }: { requestEvent: object; statusCode: number }) =>
      waiting.get(requestEvent)?.(statusCode),
    );
}
