import type { Page } from 'playwright-core';
import { maskedScreenshot } from '../../agent/page-capture.ts';
import { Snapshot } from '../../agent/snapshot.ts';
import { abortable } from '../../core/async.ts';
import { systemClock } from '../../core/clock.ts';
import { formatDuration } from '../../core/duration.ts';
import { limits } from '../../core/limits.ts';
import type { EvidenceFilter } from './evidence-filter.ts';

const timeout = limits.evidencePictureMs;
// Hiding the caret would change the style of every field, which the page can notice.
const options = { type: 'jpeg', quality: 70, caret: 'initial', scale: 'css', timeout } as const;

/** A masked picture of the page as a step has left it. */
export async function takeStepPicture(page: Page, filter: EvidenceFilter): Promise<Buffer> {
  using limit = systemClock.deadline(
    timeout,
    () => new Error(`The page could not be pictured within ${formatDuration(timeout)}. It was busy, or still loading.`),
  );
  const { signal } = limit;
  // Once the time is over the next step has the page, so nothing more may be done to it.
  const look = async (): Promise<Snapshot> => {
    const text = await page.ariaSnapshot({ mode: 'ai', boxes: true, timeout });
    signal.throwIfAborted();
    return new Snapshot(text);
  };
  const take = (): Promise<Buffer> =>
    filter.hasSecrets ? maskedScreenshot(page, filter, look, options) : page.screenshot(options);
  // A step often ends with a click, whose navigation can break off the first try.
  const taking = take().catch(() => (signal.throwIfAborted(), take()));
  return await abortable(taking, signal);
}
