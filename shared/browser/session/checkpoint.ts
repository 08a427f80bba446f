// Saves a browser's state, and restores it in a new process.
import type { BrowserContext, Page, Route, ViewportSize } from 'playwright-core';
import { documentRequest, type DocumentRequest } from '../../playwright/host/page.ts';

export type StorageState = Awaited<ReturnType<BrowserContext['storageState']>>;
export type Cookies = StorageState['cookies'];

interface SavedResponse {
  status: number;
  headers: Record<string, string>;
  base64: string;
}

export interface Checkpoint {
  storage: StorageState;
  sessionStorage: Record<string, [string, string][]>;
  viewport: ViewportSize | null;
  url: string;
  /** The response to replay, for a page that must not be requested again. */
  response?: SavedResponse;
  /** The content of a page that has no URL to reload it from. */
  html?: string;
}

const replayed = new WeakSet<object>();

export async function takeCheckpoint(page: Page): Promise<Checkpoint> {
  const [storage, sessionStorage] = await Promise.all([
    page.context().storageState({ indexedDB: true }),
    readSessionStorage(page),
  ]);
  const state = { storage, sessionStorage, viewport: page.viewportSize(), url: page.url() };
  if (!/^(https?|data):/.test(state.url)) return { ...state, url: 'about:blank', html: await page.content() };
  const request = documentRequest(page);
  return request && mayHaveSubmitted(request) ? { ...state, response: await saveResponse(request) } : state;
}

/** A form can submit by GET too, and then its URL has a query. */
function mayHaveSubmitted({ identity, method, url }: DocumentRequest): boolean {
  return url.startsWith('http') && (method !== 'GET' || url.includes('?') || replayed.has(identity));
}

async function saveResponse(request: DocumentRequest): Promise<SavedResponse> {
  const response = await request.response();
  const stale = /^(set-cookie|content-encoding|content-length|transfer-encoding|refresh)$/i;
  const kept = response.headers.filter(({ name }) => !stale.test(name));
  const headers = Object.fromEntries(kept.map(({ name, value }) => [name.toLowerCase(), value]));
  // Chromium returns text as UTF-8, whichever encoding the site used.
  headers['content-type'] = `${(headers['content-type'] ?? 'text/html').split(';')[0]}; charset=utf-8`;
  return { status: response.status, headers, base64: response.body.toString('base64') };
}

async function readSessionStorage(page: Page): Promise<Checkpoint['sessionStorage']> {
  const frames = page.frames().filter((frame) => frame.url().startsWith('http'));
  const read = frames.map(async (frame) => {
    // Reading storage throws in a sandboxed frame.
    const items = await frame.evaluate(() => Object.entries<string>(sessionStorage)).catch(() => []);
    return [new URL(frame.url()).origin, items] as const;
  });
  return Object.fromEntries((await Promise.all(read)).filter(([, items]) => items.length > 0));
}

/** `page` must be a new page, in a context that was created from the checkpoint's storage. */
export async function restorePage(
  page: Page,
  { sessionStorage, viewport, url, response, html }: Checkpoint,
): Promise<void> {
  if (viewport) await page.setViewportSize(viewport);
  if (html !== undefined) return page.setContent(html);

  await using _initScript = await page.addInitScript((saved) => {
    const items = saved[location.origin] ?? [];
    if (items.length > 0 && window.sessionStorage.length === 0)
      for (const item of items) window.sessionStorage.setItem(...item);
  }, sessionStorage);
  if (response) {
    const { status, headers, base64 } = response;
    const replay = (route: Route): Promise<void> =>
      route.fulfill({ status, headers, body: Buffer.from(base64, 'base64') });
    await page.route('**/*', replay, { times: 1 });
  }
  await page.goto(url);
  const request = documentRequest(page);
  if (response && request) replayed.add(request.identity);
}
