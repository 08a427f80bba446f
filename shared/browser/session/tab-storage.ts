// The storage that Playwright's `storageState` leaves out: a tab's sessionStorage, and what it cannot serialize.
import type { Page } from 'playwright-core';
import { ignore } from '../../core/errors.ts';
import { visitedOrigins } from '../../playwright/host/page.ts';

/** The items of each origin. */
export type SessionStorage = Record<string, [string, string][]>;

export interface TabStorage {
  sessionStorage: SessionStorage;
  /** What cannot be saved, each as a phrase for a warning. */
  losses: string[];
}

interface OriginStorage {
  items: [string, string][];
  unsavable: string[];
}

const popupMs = 5000;

export async function readTabStorage(page: Page): Promise<TabStorage> {
  const found = new Map<string, OriginStorage>();
  const frames = page.frames().filter((frame) => frame.url().startsWith('http'));
  await Promise.all(
    frames.map(async (frame) => {
      const { origin } = new URL(frame.url());
      // Reading storage throws in a sandboxed frame.
      const storage = await frame.evaluate(readOrigin).catch(ignore);
      if (storage) found.set(origin, storage);
    }),
  );

  // A tab keeps the items of origins that it has left, as it does on its way through a single sign-on.
  const origins = visitedOrigins(page.context());
  const unread = (): string[] => origins.filter((origin) => !found.has(origin));
  if (unread().length > 0) await readInCopy(page, unread(), found).catch(ignore);

  const all = [...found];
  return {
    sessionStorage: Object.fromEntries(
      all.flatMap(([origin, { items }]) => (items.length > 0 ? [[origin, items]] : [])),
    ),
    losses: [
      ...all.flatMap(([origin, { unsavable }]) => unsavable.map((what) => `${what} of ${origin}`)),
      ...unread().map((origin) => `any sessionStorage of ${origin}`),
    ],
  };
}

/** `page` must be a new page. It is blank again afterwards. */
export async function writeSessionStorage(page: Page, saved: SessionStorage): Promise<void> {
  if (Object.keys(saved).length === 0) return;
  await visitUnseen(page, Object.keys(saved), (origin) =>
    page.evaluate((items) => items.forEach((item) => sessionStorage.setItem(...item)), saved[origin] ?? []),
  );
  await page.goto('about:blank');
  // Otherwise `goBack` would request one of those origins.
  const session = await page.context().newCDPSession(page);
  await session.send('Page.resetNavigationHistory');
  await session.detach();
}

/** A popup starts with a copy of all of its opener's sessionStorage, so it can be read without leaving the page. */
async function readInCopy(page: Page, origins: string[], found: Map<string, OriginStorage>): Promise<void> {
  const opened = await Promise.all([
    page.waitForEvent('popup', { timeout: popupMs }),
    page.evaluate(() => void window.open()),
  ]);
  await using copy = opened[0];
  // A service worker would take the request past the route, and on to the site.
  const session = await page.context().newCDPSession(copy);
  await session.send('Network.enable');
  await session.send('Network.setBypassServiceWorker', { bypass: true });
  await visitUnseen(copy, origins, async (origin) => void found.set(origin, await copy.evaluate(readOrigin)));
}

/** Opens an empty document at each origin in turn. No request reaches a site. */
async function visitUnseen(page: Page, origins: string[], work: (origin: string) => Promise<void>): Promise<void> {
  await using _route = await page.route('**/*', (route) => route.fulfill({ contentType: 'text/html', body: '<html>' }));
  for (const origin of origins) {
    await page.goto(origin);
    await work(origin);
  }
}

/** This runs in the page. */
async function readOrigin(): Promise<OriginStorage> {
  const unsavable = new Set<string>();
  const seen = new Set<object>();
  const check = (value: unknown): void => {
    if (typeof value !== 'object' || value === null || seen.has(value)) return;
    seen.add(value);
    const type = Object.prototype.toString.call(value).slice('[object '.length, -1);
    if (type === 'Object' || type === 'Array') Object.values(value).forEach(check);
    else if (value instanceof Map || value instanceof Set) [...value].forEach(check);
    else if (!/^(Date|RegExp|Error|ArrayBuffer|\w+Array)$/.test(type)) unsavable.add(`a ${type} in the IndexedDB`);
  };
  const resultOf = <T>(request: IDBRequest<T>): Promise<T> =>
    new Promise((resolve, reject) => {
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error ?? new Error('IndexedDB could not be read.'));
    });

  for (const { name = '' } of await indexedDB.databases()) {
    const database = await resultOf(indexedDB.open(name));
    try {
      for (const store of database.objectStoreNames)
        check(await resultOf(database.transaction(store).objectStore(store).getAll()));
    } finally {
      database.close();
    }
  }
  const files = isSecureContext ? await navigator.storage.getDirectory() : undefined;
  if (files && !(await files.keys().next()).done) unsavable.add('the private file system');
  return { items: Object.entries<string>(sessionStorage), unsavable: [...unsavable] };
}
