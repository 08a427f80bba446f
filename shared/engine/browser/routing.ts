import type { LiveBrowser } from '../../browser/session/live-browser.ts';
import { within } from '../../core/async.ts';
import { asError } from '../../core/errors.ts';
import type { Via } from '../../storage/run-items.ts';
import type { BrowserNode } from '../../workflow/model/graph.ts';
import type { Visit } from '../state/node-result.ts';

/** A visible selector, else the handoff's target, else the only transition. Undefined if none of them applies. */
export async function chooseTransition(
  node: BrowserNode,
  browser: LiveBrowser,
  handedOffTo: string | undefined,
  via: Via = 'handoff',
): Promise<Visit['next']> {
  const visible = await visibleTransition(node, browser);
  if (visible) return visible;
  if (handedOffTo !== undefined) return { paths: [handedOffTo], via };
  return node.transitions.length === 1 ? { paths: node.transitions.map(({ to }) => to), via: 'only' } : undefined;
}

export async function visibleTransition({ transitions }: BrowserNode, browser: LiveBrowser): Promise<Visit['next']> {
  for (const { to, selector } of transitions) {
    if (selector && (await isVisible(browser, selector))) return { paths: [to], via: 'selector' };
  }
  return undefined;
}

async function isVisible(browser: LiveBrowser, selector: string, triesLeft = 3): Promise<boolean> {
  try {
    const page = await browser.page();
    return (await within(30_000, page.locator(selector).filter({ visible: true }).count())) > 0;
  } catch (cause) {
    const { message } = asError(cause);
    // A navigation cut the check off, so it has not been made yet.
    if (triesLeft > 1 && message.includes('context was destroyed')) return isVisible(browser, selector, triesLeft - 1);
    throw new Error(`The selector transition "${selector}" could not be checked: ${message.split('\n')[0]}`, { cause });
  }
}
