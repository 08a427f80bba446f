// A remote browser may serve one flow at a time. The others wait before their step, as they would before a retry.
import { InputError } from '../../core/errors.ts';
import { limits } from '../../core/limits.ts';
import type { Waiting } from '../../storage/flow-items.ts';
import type { WorkflowNode } from '../../workflow/model/graph.ts';
import type { Flow } from './flow.ts';

const [soonestMs, latestMs] = [250, 15_000];

/** Returns the pause after which to ask again, or undefined if the step can begin. */
export async function waitForTurn({ browser, state, store }: Flow, node: WorkflowNode): Promise<Waiting | undefined> {
  const opensBrowser = node.type === 'browser' || (node.type === 'ask' && (node.takeover || node.picture !== false));
  if (!browser.session || !opensBrowser || state.pause || browser.live || browser.hasLostPage) return undefined;
  // The step meets a bad address again, and fails with it.
  const busy = await browser.session.takeTurn().catch((error: unknown) => {
    if (!(error instanceof InputError)) throw error;
  });
  const since = store.clock.now();
  if (!busy || (state.closing && since - busy.since > limits.finallyMs)) return undefined;
  const delayMs = Math.min(Math.max(soonestMs, Math.round((since - busy.since) / 4)), latestMs);
  return { since, until: since + delayMs, behind: { run: busy.holder.run, flow: busy.holder.flow } };
}
