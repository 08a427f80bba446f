// Snapshots and pictures of a page that show no credential, for the model and for the record of a failure.
import type { Page, PageScreenshotOptions } from 'playwright-core';
import { hiddenText } from '../contract/actions.ts';
import { within } from '../core/async.ts';
import type { SecretFilter } from './secret-filter.ts';
import { Snapshot, type SnapshotLine } from './snapshot.ts';

const tries = 3;

/** Password fields, and the fields that have been made to show dots because a credential went into them. */
const dottedFields = 'input[type=password], :is(input, textarea)[style*="text-security"]';
const longestPiece = 3;

/** A snapshot shows the values of dotted fields, which need not be whole credentials, so this hides them. */
export async function takeSnapshot(page: Page, secretFilter: SecretFilter, timeout: number): Promise<Snapshot> {
  const snapshot = new Snapshot(await page.ariaSnapshot({ mode: 'ai', timeout }));
  const fields = page
    .frames()
    .filter((frame) => frame.url() !== '')
    .map((frame) => frame.locator(dottedFields));
  const reads = fields.map(async (field) =>
    Promise.all((await field.all()).slice(0, 50).map((one) => one.inputValue())),
  );
  const values = (await Promise.allSettled(reads.map((read) => within(timeout, read)))).flatMap((read) =>
    read.status === 'fulfilled' ? read.value : [],
  );
  for (const value of values) if (value.length > longestPiece) secretFilter.hide(value);

  // One box of a code is hidden only where it is. Hiding its digit all over the page would give the digit away.
  const pieces = new Set(
    values.flatMap((value) => (value.trim() && value.length <= longestPiece ? [value.trim()] : [])),
  );
  const alike = snapshot.lines.filter(({ role, content = '' }) => role !== 'cell' && pieces.has(content));
  const isDotted = ({ ref }: SnapshotLine): Promise<boolean> =>
    page
      .locator(`aria-ref=${ref}`)
      .evaluate((element, fields) => element.matches(fields) || !!element.querySelector(fields), dottedFields, {
        timeout,
      })
      .catch(() => true);
  const dotted = await Promise.all(alike.map((line, index) => (index < 50 ? isDotted(line) : Promise.resolve(true))));
  return alike.length > 0
    ? snapshot.withContent(
        alike.filter((_line, index) => dotted[index]),
        hiddenText,
      )
    : snapshot;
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
