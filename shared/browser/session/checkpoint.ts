// Saves a browser's state, and restores it in a new process.
import type { BrowserContext, Frame, Page, Route, ViewportSize } from 'playwright-core';
import { ignore } from '../../core/errors.ts';
import { documentRequest, settingsOf, type DocumentRequest, type PageSettings } from '../../playwright/host/page.ts';
import { saveResponse, type SavedResponse } from './saved-response.ts';
import { readTabStorage, type SessionStorage } from './tab-storage.ts';

export type StorageState = Awaited<ReturnType<BrowserContext['storageState']>>;
export type Cookies = StorageState['cookies'];

/** An older checkpoint has no `settings`, `status` or `losses`. */
export interface Checkpoint {
  storage: StorageState;
  sessionStorage: SessionStorage;
  viewport: ViewportSize | null;
  settings?: PageSettings;
  url: string;
  status?: number | undefined;
  /** The response to replay, for a page that must not be requested again. */
  response?: SavedResponse;
  /** The content of a page that has no URL to reload it from. */
  html?: string;
  /** What the restored page will lack, each as a phrase for a warning. */
  losses?: string[];
}

type SavedPage = Omit<Checkpoint, 'storage'> & { losses: string[] };

const replayed = new WeakSet<object>();
const ofUnknownRequest = new WeakSet<Page>();

/** For a tab that was loaded before this process attached to it, perhaps by a submit. */
export function markUnsafeToReload(page: Page): void {
  ofUnknownRequest.add(page);
}

export function isSafeToReload(page: Page): boolean {
  const request = documentRequest(page.mainFrame());
  return request ? !mayHaveSubmitted(request) : !ofUnknownRequest.has(page);
}

export async function takeCheckpoint(page: Page): Promise<Checkpoint> {
  return { ...(await savePage(page)), storage: await readStorage(page) };
}

export function readStorage(page: Page): Promise<StorageState> {
  return page.context().storageState({ indexedDB: true });
}

export async function savePage(page: Page): Promise<SavedPage> {
  const otherTabs = page.context().pages().length > 1 ? ['the other tabs'] : [];
  const frames = await Promise.all(page.frames().map((frame) => lossOfFrame(frame).catch(ignore)));
  const { sessionStorage, losses: ofStorage } = await readTabStorage(page);
  const { losses: ofDocument, ...document } = await saveDocument(page);
  const losses = [...otherTabs, ...frames.flatMap((loss) => loss ?? []), ...ofStorage, ...ofDocument];
  return { ...document, sessionStorage, viewport: page.viewportSize(), settings: settingsOf(page), losses };
}

async function saveDocument(page: Page): Promise<Pick<SavedPage, 'url' | 'status' | 'response' | 'html' | 'losses'>> {
  const url = page.url();
  if (!/^(https?|data):/.test(url)) {
    const losses = url.startsWith('blob:') ? ["the page's blob: address"] : [];
    return { url: 'about:blank', html: await page.content(), losses };
  }
  const request = documentRequest(page.mainFrame());
  if (request && mayHaveSubmitted(request)) return { url, ...(await saveResponse(page, request)) };
  if (isSafeToReload(page)) return { url, status: request?.status, losses: [] };
  const base64 = Buffer.from(await page.content()).toString('base64');
  const response = { status: 200, headers: { 'content-type': 'text/html; charset=utf-8' }, base64 };
  return { url, response, losses: ["the page's own response, for which a copy of its content stands in"] };
}

/** A form can submit by GET too, and then its URL has a query. */
function mayHaveSubmitted({ identity, method, url }: DocumentRequest): boolean {
  return url.startsWith('http') && (method !== 'GET' || url.includes('?') || replayed.has(identity));
}

/** A restored frame starts again at its `src`, wherever a link or a form has taken it since. */
async function lossOfFrame(frame: Frame): Promise<string | undefined> {
  const request = frame.parentFrame() && documentRequest(frame);
  if (!request?.url.startsWith('http')) return undefined;
  await using element = await frame.frameElement();
  const src = await element.evaluate((owner) => Reflect.get(owner, 'src') as string | undefined);
  const isAtSrc = request.first.method === 'GET' && withoutHash(request.first.url) === withoutHash(src ?? request.url);
  return isAtSrc ? undefined : `the page that a frame had gone to, ${request.url}`;
}

/**
 * `page` must be a new page that has the checkpoint's storage and sessionStorage.
 * Returns how the restored page differs from the saved one, each as a phrase for a warning.
 */
export async function restorePage(page: Page, checkpoint: Checkpoint): Promise<string[]> {
  const { viewport, settings, url, response, html, losses = [] } = checkpoint;
  if (viewport) await page.setViewportSize(viewport);
  if (settings) await applySettings(page, settings);
  if (response) {
    const { status, headers, base64 } = response;
    const replay = (route: Route): Promise<void> =>
      route.fulfill({ status, headers, body: Buffer.from(base64, 'base64') });
    await page.route('**/*', replay, { times: 1 });
  }
  await (html === undefined ? page.goto(url) : page.setContent(html));
  if (settings?.isOffline) await page.context().setOffline(true);
  const request = documentRequest(page.mainFrame());
  if (response && request) replayed.add(request.identity);

  if (withoutHash(page.url()) !== withoutHash(url))
    return [...losses, `the page ${url}, which now leads to ${page.url()}`];
  const isNowAnError = !response && request && request.status >= 400 && request.status !== checkpoint.status;
  return isNowAnError ? [...losses, `the page ${url}, which now has the status ${request.status}`] : losses;
}

export async function applySettings(page: Page, settings: PageSettings): Promise<void> {
  const { contextHeaders, pageHeaders, media, geolocation, permissions } = settings;
  const context = page.context();
  if (contextHeaders) await context.setExtraHTTPHeaders(contextHeaders);
  if (pageHeaders) await page.setExtraHTTPHeaders(pageHeaders);
  if (media) await page.emulateMedia(media);
  if (geolocation) await context.setGeolocation(geolocation);
  for (const { names, origin } of permissions) await context.grantPermissions(names, { origin });
}

const withoutHash = (url: string): string => url.replace(/#.*/s, '');
