import type { LiveBrowser } from '../../browser/session/live-browser.ts';
import { within } from '../../core/async.ts';
import { systemClock } from '../../core/clock.ts';
import { formatDuration } from '../../core/duration.ts';
import { asError } from '../../core/errors.ts';
import { limits } from '../../core/limits.ts';
import type { Via } from '../../storage/flow-items.ts';
import type { BrowserNode } from '../../workflow/model/graph.ts';
import type { StepContext } from '../context.ts';
import { follow, type FollowRoute } from '../state/node-result.ts';

/** A page that has had no request open for this long is taken to be showing its answer. */
const quietPageMs = 1000;
const pollMs = 100;

/** Where a script that has succeeded leads. */
export async function routeAfterScript(
  context: StepContext,
  node: BrowserNode,
  browser: LiveBrowser,
  handedOffTo: string | undefined,
): Promise<FollowRoute | undefined> {
  const otherwise = node.transitions.find((transition) => transition.otherwise);
  if (!otherwise || handedOffTo !== undefined) return chooseTransition(node, browser, handedOffTo);
  return (await waitForSelector(context, node, browser, otherwise.waitMs)) ?? follow([otherwise.to], 'otherwise');
}

/** A script often ends with a click. One look would miss the site's answer, and take `otherwise` by mistake. */
async function waitForSelector(
  { signal, events }: StepContext,
  node: BrowserNode,
  browser: LiveBrowser,
  waitMs: number | undefined,
): Promise<FollowRoute | undefined> {
  if (!node.transitions.some(({ selector }) => selector)) return undefined;
  for (const startedAt = systemClock.monotonic(); ; await systemClock.sleep(pollMs)) {
    signal.throwIfAborted();
    // The times are read before the page is, so the last look comes after the wait is over.
    const waitedMs = systemClock.monotonic() - startedAt;
    const isQuiet = waitMs === undefined && Math.min(waitedMs, browser.traffic.quietMs) >= quietPageMs;
    const visible = await visibleTransition(node, browser);
    if (visible || isQuiet) return visible;
    if (waitedMs < (waitMs ?? limits.busyPageMs)) continue;
    if (waitMs === undefined) {
      const text = `The page was still busy after ${formatDuration(limits.busyPageMs)}, and no selector was visible, so otherwise is taken. To choose the time, give that transition a wait.`;
      events.emit({ type: 'log.warning', node: node.key, text });
    }
    return undefined;
  }
}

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
