// `page.request` keeps whole responses in this process, and has no limit of its own.
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { ClientRequest } from 'node:http';
import { Readable } from 'node:stream';
import type { BrowserContext } from 'playwright-core';
import { serverObject } from './server.ts';

/** Calls `onExcess`, and drops the response, when one context's kept and arriving responses pass `maxBytes`. */
export function limitApiResponses(context: BrowserContext, maxBytes: number, onExcess: () => void): Disposable {
  const { fetchRequest } = serverObject(context);
  const arriving = new Map<Readable, number>();

  const add = (stream: Readable, bytes: number): void => {
    const before = arriving.get(stream);
    if (before === undefined) return;
    arriving.set(stream, before + bytes);
    const kept = fetchRequest.fetchResponses.values().reduce((sum, body) => sum + body.length, 0);
    if (arriving.values().reduce((sum, size) => sum + size, kept) <= maxBytes) return;
    onExcess();
    stream.destroy();
  };

  const measure = (stream: Readable): void => {
    const [push, pipe] = [stream.push.bind(stream), stream.pipe.bind(stream)];
    arriving.set(stream, 0);
    stream.once('close', () => arriving.delete(stream));
    // A listener for data would start the stream before Playwright reads it.
    stream.push = (chunk: Buffer | null, encoding) => {
      if (chunk) add(stream, chunk.length);
      return push(chunk, encoding);
    };
    // A compressed response is kept as it comes out of the last stream.
    stream.pipe = (next, options) => {
      arriving.delete(stream);
      if (next instanceof Readable) measure(next);
      return pipe(next, options);
    };
  };

  const listener = (): void => onNextRequest((request) => request.prependOnceListener('response', measure));
  fetchRequest.on('request', listener);
  return { [Symbol.dispose]: () => void fetchRequest.off('request', listener) };
}

/** Playwright does not expose its request, but creates it in the same tick in which it announces it. */
function onNextRequest(listener: (request: ClientRequest) => void): void {
  const channel = 'http.client.request.created';
  const onCreated = (message: unknown): void => {
    unsubscribe(channel, onCreated);
    listener((message as { request: ClientRequest }).request);
  };
  subscribe(channel, onCreated);
  queueMicrotask(() => unsubscribe(channel, onCreated));
}
