// Page operations that Playwright's public API does not offer.
import type { BrowserContext, Page } from 'playwright-core';
import { core, serverObject, type ServerRequest } from './server.ts';

export interface DocumentRequest {
  identity: object;
  method: string;
  url: string;
  response(): Promise<{ status: number; headers: { name: string; value: string }[]; body: Buffer }>;
}

/** Returns the request that loaded the page's document. Unlike a listener, this adds no cost to other requests. */
export function documentRequest(page: Page): DocumentRequest | undefined {
  const { request } = serverObject(page).mainFrame()._currentDocument;
  const response = request?._existingResponse();
  if (!request || !response) return undefined;
  return {
    identity: request,
    method: request.method(),
    url: request.url(),
    response: async () => {
      const body = await response.body(core().server.nullProgress);
      return { status: response.status(), headers: response.headers(), body };
    },
  };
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
