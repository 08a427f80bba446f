// What a state machine does for one flow: step after step, with its waits and its branches.
import { addAbortListener } from 'node:events';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { inParallel } from '../../shared/core/async.ts';
import { ignore } from '../../shared/core/errors.ts';
import { openPass, settlePass, stopBranches } from '../../shared/engine/branches.ts';
import { Flow } from '../../shared/engine/flow.ts';
import { Lease } from '../../shared/engine/lease.ts';
import { runStep } from '../../shared/engine/step.ts';
import { LeaseLost, Marked, Paused } from '../../shared/engine/stops.ts';
import type { FanOut } from '../../shared/storage/run-items.ts';
import { nodeOf } from '../../shared/workflow/graph.ts';

export interface FlowOptions {
  moveBrowser: boolean | undefined;
  /** After this no step begins. */
  pause: AbortSignal | undefined;
  /** After this no step goes on. */
  leaving: AbortSignal;
}

/** A timer stands still while a laptop sleeps, so a long wait looks at the clock again. */
const longestSleepMs = 10_000;

/** Until the flow has ended, or the run is paused. */
export async function runFlow(flow: Flow, options: FlowOptions): Promise<void> {
  const stopped = AbortSignal.any([flow.lease.signal, ...(options.pause ? [options.pause] : [])]);
  try {
    while (!flow.state.ending && !options.pause?.aborted) {
      const { pause, node } = flow.state;
      if (flow.lease.signal.reason instanceof LeaseLost) throw flow.lease.signal.reason;
      if (pause && 'until' in pause && pause.until > Date.now() && !stopped.aborted) {
        await sleep(Math.min(pause.until - Date.now(), longestSleepMs), undefined, { signal: stopped }).catch(ignore);
      } else if (pause && 'id' in pause && pause.settled < pause.count && !stopped.aborted) {
        await runPass(flow, pause, stopped, options);
      } else {
        if (options.moveBrowser && nodeOf(flow.workflow, node).type === 'browser') await flow.browser.moveIfLossless();
        await runStep(flow, { leaving: options.leaving });
        // Steps with no script never wait for anything, and would keep signals and timers from being heard.
        await setImmediate();
      }
    }
  } catch (error) {
    if (!(error instanceof Paused)) throw error;
  }
}

async function runPass(parent: Flow, fanOut: FanOut, stopped: AbortSignal, options: FlowOptions): Promise<void> {
  const { services, lease } = parent;
  const ids = await openPass(parent, fanOut);
  await parent.events.flush();
  let stopping: Promise<unknown> | undefined;
  using _listener = addAbortListener(lease.signal, () => {
    // If this fails, closing the run stops them.
    if (lease.signal.reason instanceof Marked)
      stopping = stopBranches(services, parent.store, parent.state).catch(ignore);
  });

  const runBranch = async (id: string): Promise<void> => {
    if (stopped.aborted) return;
    const store = parent.store.ofFlow(id);
    await using own = await Lease.take(store, services);
    await using flow = await Flow.open(services, store, own, parent);
    await runFlow(flow, options);
    await flow.browser.saveForResume();
  };
  await inParallel(ids, runBranch, fanOut.concurrency).finally(() => stopping);
  if (!stopped.aborted) await settlePass(parent, fanOut);
}
