import type { LiveBrowser } from '../../browser/session/live-browser.ts';
import { within } from '../../core/async.ts';
import { asError, ignore } from '../../core/errors.ts';
import { limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import type { StepError } from '../../storage/run-items.ts';
import type { Flow } from '../step/flow.ts';

const timeout = 5000;

/** Saves what the page showed when a step failed. A capture that fails must not hide the failure itself. */
export async function captureFailure(
  flow: Flow,
  browser: LiveBrowser,
): Promise<Pick<StepError, 'url' | 'screenshot' | 'snapshot'>> {
  const { workflow, state, secrets, files, events } = flow;
  const page = workflow.captureFailures ? await within(timeout, browser.page()).catch(ignore) : undefined;
  if (!page) return {};
  const save = async (extension: string, content: Promise<Buffer>): Promise<string | undefined> => {
    try {
      return await files.addDownload(`${state.seq + 1}-${state.node}.${extension}`, await content, 'failures');
    } catch (error) {
      events.emit('browser.warning', state.node, {
        text: `The failure could not be captured: ${asError(error).message}`,
      });
      return undefined;
    }
  };
  const [screenshot, snapshot] = await Promise.all([
    save('png', page.screenshot({ timeout })),
    save(
      'txt',
      page.ariaSnapshot({ mode: 'ai', timeout }).then((text) => Buffer.from(secrets.mask(text))),
    ),
  ]);
  const url = cutText(secrets.mask(page.url()), limits.errorTextBytes);
  return { url, ...(screenshot && { screenshot }), ...(snapshot && { snapshot }) };
}
