import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';

/** `page` is the browser, and `script` is `page.request` or `system/http`. */
export type HttpClient = 'page' | 'script';

/** Sees a flow's connections as plain HTTP/1.1, to record them or to answer in the site's place. */
export interface Interceptor {
  /** Calls `dial`, or returns undefined if no real site is needed. `target` is HOST:PORT. */
  dial(target: string, dial: () => Promise<Socket>): Promise<Socket | undefined>;
  /** Returns the stream that the client speaks to. `site` is what was dialled, with TLS already started. */
  carry(origin: string, client: HttpClient, site: Duplex | undefined): Duplex;
}
