import type { LiveBrowser } from '../../browser/session/live-browser.ts';
import type { StepError } from '../../contract/run.ts';
import { within } from '../../core/async.ts';
import { asError, ignore } from '../../core/errors.ts';
import { limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import type { PageContext } from '../context.ts';

const timeout = 5000;

/** Saves what the page showed when a step failed. A capture that fails must not hide the failure itself. */
export async function captureFailure(
  { workflow, state, secrets, files, events }: PageContext,
  browser: LiveBrowser,
): Promise<Pick<StepError, 'url' | 'screenshot' | 'snapshot'>> {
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
  const [screenshot, snapshot] = await Promise.all([
    save('png', page.screenshot({ timeout })),
    save(
      'txt',
      page.ariaSnapshot({ mode: 'ai', timeout }).then((text) => Buffer.from(secrets.maskMessage(text))),
    ),
  ]);
  const url = cutText(secrets.mask(page.url()), limits.errorTextBytes);
  return { url, ...(screenshot && { screenshot }), ...(snapshot && { snapshot }) };
}
