// Snapshots and pictures of a page that show no credential, for the model and for the record of a failure.
import type { Page, PageScreenshotOptions } from 'playwright-core';
import { within } from '../core/async.ts';
import type { SecretFilter } from './secret-filter.ts';
import { Snapshot } from './snapshot.ts';

const tries = 3;

/** A snapshot shows password fields' values, which need not be whole credentials, so this has the filter hide them. */
export async function takeSnapshot(page: Page, secretFilter: SecretFilter, timeout: number): Promise<Snapshot> {
  const text = await page.ariaSnapshot({ mode: 'ai', timeout });
  const fields = page
    .frames()
    .filter((frame) => frame.url() !== '')
    .map((frame) => frame.locator('input[type=password]'));
  const values = fields.map(async (field) =>
    Promise.all((await field.all()).slice(0, 20).map((one) => one.inputValue())),
  );
  for (const value of await Promise.allSettled(values.map((read) => within(timeout, read)))) {
    if (value.status === 'fulfilled') for (const typed of value.value) secretFilter.hide(typed);
  }
  return new Snapshot(text);
}

/**
 * Blacks out each element that shows a credential. The page can change meanwhile, so `look` checks it again after.
 * If its snapshots have boxes, that also finds an element that has moved from under its cover.
 */
export async function maskedScreenshot(
  page: Page,
  secretFilter: SecretFilter,
  look: () => Promise<Snapshot>,
  options: Pick<PageScreenshotOptions, 'timeout' | 'type' | 'quality' | 'clip' | 'caret'> = {},
): Promise<Buffer> {
  const findCovers = async (): Promise<Map<string, string | undefined>> => {
    const lines = (await look()).lines.filter(({ text }) => secretFilter.containsSecret(text));
    return new Map(lines.map(({ ref, box }) => [ref === undefined ? 'html' : `aria-ref=${ref}`, box]));
  };
  let toCover = await findCovers();
  for (let tried = 0; tried < tries; tried++) {
    const covered = toCover;
    const mask = [...covered.keys()].map((selector) => page.locator(selector));
    const picture = await page.screenshot({ mask, maskColor: 'black', scale: 'css', ...options });
    toCover = await findCovers();
    if (toCover.entries().every(([selector, box]) => covered.has(selector) && covered.get(selector) === box))
      return picture;
  }
  throw new Error('The page kept changing where it shows a credential, so no picture could be masked.');
}
