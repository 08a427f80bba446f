import type { LiveBrowser } from '../../browser/session/live-browser.ts';
import { within } from '../../core/async.ts';
import { asError } from '../../core/errors.ts';
import type { Via } from '../../storage/flow-items.ts';
import type { BrowserNode } from '../../workflow/model/graph.ts';
import { follow, type FollowRoute } from '../state/node-result.ts';

/**
 * Follows the first transition whose selector is visible, or else the handoff's target, or else the only transition.
 * With no transitions the path ends. Undefined if there are several and nothing chooses among them.
 */
export async function chooseTransition(
  node: BrowserNode,
  browser: LiveBrowser,
  handedOffTo: string | undefined,
  via: Via = 'handoff',
): Promise<FollowRoute | undefined> {
  const visible = await visibleTransition(node, browser);
  if (visible) return visible;
  if (handedOffTo !== undefined) return follow([handedOffTo], via);
  const targets = node.transitions.map(({ to }) => to);
  return targets.length <= 1 ? follow(targets, 'only') : undefined;
}

export async function visibleTransition(node: BrowserNode, browser: LiveBrowser): Promise<FollowRoute | undefined> {
  for (const { to, selector } of node.transitions) {
    if (selector && (await isVisible(browser, selector))) return follow([to], 'selector');
  }
  return undefined;
}

async function isVisible(browser: LiveBrowser, selector: string, triesLeft = 3): Promise<boolean> {
  try {
    const page = await browser.page();
    return (await within(30_000, page.locator(selector).filter({ visible: true }).count())) > 0;
  } catch (cause) {
    const { message } = asError(cause);
    // A navigation interrupted the check, so it is made again on the new page.
    if (triesLeft > 1 && message.includes('context was destroyed')) return isVisible(browser, selector, triesLeft - 1);
    throw new Error(`The selector transition "${selector}" could not be checked: ${message.split('\n')[0]}`, { cause });
  }
}
