// What Playwright's public API cannot do to a page.
import type { BrowserContext, Page } from 'playwright-core';
import { core, serverObject, type ServerRequest } from './server.ts';

export interface DocumentResponse {
  status: number;
  headers: { name: string; value: string }[];
  body: Buffer;
}

export interface DocumentRequest {
  identity: object;
  method: string;
  url: string;
  response(): Promise<DocumentResponse>;
}

/** The request behind the page's document. A listener would cost something on every request; this costs nothing. */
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

/** Ends an endless loop or a navigation that hangs. Only a session that was attached beforehand gets through. */
export async function interruptPage(page: Page): Promise<void> {
  const session = serverObject(page).delegate._mainFrameSession._client;
  await Promise.all([session.send('Runtime.terminateExecution'), session.send('Page.stopLoading')]);
}

/** Sees every request of a context, with none of the cost of a client's listener. */
export function watchRequests(context: BrowserContext, see: (request: ServerRequest) => void): Disposable {
  const server = serverObject(context).on('request', see);
  return { [Symbol.dispose]: () => void server.off('request', see) };
}
