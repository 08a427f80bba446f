// What a remote browser forgets when its connection ends, although its tabs stay.
import type { Page, ViewportSize } from 'playwright-core';
import { settingsOf, visitedOrigins, type PageSettings } from '../../playwright/host/page.ts';
import { addVisitedOrigins, openTabsOf, tabIdOf } from '../../playwright/host/remote.ts';
import { applySettings, isSafeToReload, markUnsafeToReload } from './checkpoint.ts';

export interface Tabs {
  /** The id of the tab that scripts get as `page`, unless they have closed it. */
  current: string | undefined;
  /** Oldest first. `reloadable` is the tab's address, if loading that again is known to submit nothing. */
  all: { id: string; viewport: ViewportSize | null; settings: PageSettings; reloadable: string | undefined }[];
  origins: string[];
}

/** It asks the browser nothing. */
export function describeTabs(current: Page): Tabs {
  const context = current.context();
  const pages = openTabsOf(context);
  const all = pages.map((page) => ({
    id: tabIdOf(page),
    viewport: page.viewportSize(),
    settings: settingsOf(page),
    reloadable: isSafeToReload(page) ? page.url() : undefined,
  }));
  return { current: all[pages.indexOf(current)]?.id, all, origins: visitedOrigins(context) };
}

/** Returns the current tab, unless that had been closed when the tabs were described. */
export async function restoreTabs(pages: Page[], { current, all, origins }: Tabs): Promise<Page | undefined> {
  const own = pages.find((page) => tabIdOf(page) === current);
  if (!own && current !== undefined) throw new Error('Its tab has crashed or was closed.');
  const context = pages[0]?.context();
  if (!context) return undefined;
  addVisitedOrigins(context, origins);
  for (const page of pages) {
    const tab = all.find(({ id }) => id === tabIdOf(page));
    if (tab?.reloadable !== page.url()) markUnsafeToReload(page);
    if (!tab) continue;
    if (tab.viewport) await page.setViewportSize(tab.viewport);
    await context.clearPermissions();
    await applySettings(page, tab.settings);
    if (tab.settings.isOffline) await context.setOffline(true);
  }
  return own;
}
