import { maskedScreenshot, takeSnapshot } from '../../agent/page-capture.ts';
import { SecretFilter } from '../../agent/secret-filter.ts';
import { Snapshot } from '../../agent/snapshot.ts';
import type { LiveBrowser } from '../../browser/session/live-browser.ts';
import type { StepError } from '../../contract/run.ts';
import { within } from '../../core/async.ts';
import { asError, ignore } from '../../core/errors.ts';
import { limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import { Masker } from '../../credentials/masker.ts';
import type { PageContext } from '../context.ts';

const timeout = 5000;
const hiddenByStep = new WeakMap<PageContext, Masker>();

/** The values that were hidden from a step's model, such as a credential that a field altered. Its captures hide them too. */
export function hiddenDuring(step: PageContext): Masker {
  const hidden = hiddenByStep.get(step) ?? new Masker();
  hiddenByStep.set(step, hidden);
  return hidden;
}

/** Saves what the page showed when a step failed. A capture that fails must not hide the failure itself. */
export async function captureFailure(
  context: PageContext,
  browser: LiveBrowser,
): Promise<Pick<StepError, 'url' | 'screenshot' | 'snapshot'>> {
  const { workflow, state, secrets, files, events } = context;
  const page = workflow.captureFailures ? await within(timeout, browser.page()).catch(ignore) : undefined;
  if (!page) return {};
  const save = async (extension: string, content: Promise<Buffer>): Promise<string | undefined> => {
    try {
      return await files.addDownload(`${state.seq + 1}-${state.node}.${extension}`, await content, 'failures');
    } catch (error) {
      const text = `The failure could not be captured: ${asError(error).message}`;
      events.emit({ type: 'browser.warning', node: state.node, text });
      return undefined;
    }
  };
  const secretFilter = new SecretFilter(secrets, '', hiddenDuring(context));
  const look = (): Promise<Snapshot> => takeSnapshot(page, secretFilter, timeout);
  const snapshot = await save(
    'txt',
    look().then(({ text }) => Buffer.from(secrets.maskMessage(secretFilter.toModel(text)))),
  );
  // Only a snapshot tells what to cover, so a page that gives none gets a picture only in a run with no secrets.
  const lookForSecrets = snapshot !== undefined || secrets.hasSecrets ? look : async () => new Snapshot('');
  const screenshot = await save('png', maskedScreenshot(page, secretFilter, lookForSecrets, { timeout }));
  const url = cutText(secrets.mask(page.url()), limits.errorTextBytes);
  return { url, ...(screenshot && { screenshot }), ...(snapshot && { snapshot }) };
}
