import { maskedScreenshot, takeSnapshot } from '../../agent/page-capture.ts';
import { SecretFilter } from '../../agent/secret-filter.ts';
import type { LiveBrowser } from '../../browser/session/live-browser.ts';
import { asError, StepwrightError } from '../../core/errors.ts';
import type { StepContext } from '../context.ts';

const timeout = 10_000;

/** A masked PNG in base64, of the whole page or of the element that `what` selects. */
export async function pictureOf({ secrets }: StepContext, browser: LiveBrowser, what: true | string): Promise<string> {
  const page = await browser.page();
  const filter = new SecretFilter(secrets, '');
  try {
    const element = what === true ? undefined : page.locator(what).filter({ visible: true }).first();
    await element?.scrollIntoViewIfNeeded({ timeout });
    const clip = (await element?.boundingBox({ timeout })) ?? undefined;
    const picture = await maskedScreenshot(page, filter, () => takeSnapshot(page, filter, timeout), { clip, timeout });
    return picture.toString('base64');
  } catch (error) {
    const subject = what === true ? 'the page' : `"${what}"`;
    const message = `The question's picture of ${subject} could not be taken: ${asError(error).message.split('\n')[0]} Check that the page shows it by then.`;
    throw new StepwrightError('NoPicture', message);
  }
}
