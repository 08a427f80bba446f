// What a context needs that outlives its connection, and that Playwright did not make.
import type { Browser, BrowserContext, Page } from 'playwright-core';
import { serverObject } from './server.ts';

interface ChromiumBrowser {
  _defaultContext: object | null;
  _isConnecting: boolean;
  _crPages: Map<string, { _targetId: string }>;
  _findOwningPage(frameId: string): object | null;
  _waitForAllPagesToBeInitialized(): Promise<void>;
}

function chromiumOf(context: BrowserContext): ChromiumBrowser {
  return (serverObject(context) as unknown as { _browser: ChromiumBrowser })._browser;
}

/** Playwright then leaves alone every tab outside its own contexts, and no script is told of them. */
export function forgetDefaultContext(browser: Browser): void {
  (serverObject(browser) as unknown as ChromiumBrowser)._defaultContext = null;
}

/** `attach` makes the browser report its tabs. They are put in the order of `ids`, with unknown ones last. */
export async function adoptTabs(context: BrowserContext, ids: string[], attach: () => Promise<void>): Promise<Page[]> {
  const browser = chromiumOf(context);
  // Playwright then notices a tab that has crashed, and does not wait for it.
  browser._isConnecting = true;
  await attach();
  await browser._waitForAllPagesToBeInitialized();
  browser._isConnecting = false;
  const rank = (id: string): number => (ids.includes(id) ? ids.indexOf(id) : ids.length);
  browser._crPages = new Map([...browser._crPages].sort(([a], [b]) => rank(a) - rank(b)));
  // This call returns after the client has heard of each tab.
  await context.cookies();
  return openTabsOf(context).sort((a, b) => rank(tabIdOf(a)) - rank(tabIdOf(b)));
}

/** The server forgets a closed tab a moment before the client hears of it. */
export function openTabsOf(context: BrowserContext): Page[] {
  const open = (serverObject(context) as unknown as { pages(): { guid: string }[] }).pages().map(({ guid }) => guid);
  return context.pages().filter((page) => open.includes((page as unknown as { _guid: string })._guid));
}

/** It is the same on every connection. */
export function tabIdOf(page: Page): string {
  return (serverObject(page).delegate as unknown as { _targetId: string })._targetId;
}

/** A new tab's main frame has the tab's id, and is known by that before it has loaded anything. */
export function hasFrame(context: BrowserContext, frameId: string): boolean {
  const browser = chromiumOf(context);
  return browser._crPages.has(frameId) || browser._findOwningPage(frameId) !== null;
}

/** Playwright saves the storage of only those origins that it has seen. */
export function addVisitedOrigins(context: BrowserContext, origins: string[]): void {
  for (const origin of origins) serverObject(context)._origins.add(origin);
}
