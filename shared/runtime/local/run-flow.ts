// What a state machine does for one flow: step after step, with its waits and its branches.
import { addAbortListener } from 'node:events';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { inParallel } from '../../core/async.ts';
import { ignore } from '../../core/errors.ts';
import { openPass, settlePass, stopBranches } from '../../engine/step/branches.ts';
import { Flow } from '../../engine/step/flow.ts';
import { Lease } from '../../engine/state/lease.ts';
import { announce, dueAtOf } from '../../runs/questions/announce.ts';
import { runStep } from '../../engine/step/step.ts';
import { LeaseLost, Marked, Paused } from '../../engine/state/stops.ts';
import { fanOutOf } from '../../storage/flow-items.ts';
import type { FanOut, Waiting } from '../../storage/run-items.ts';
import { nodeOf } from '../../workflow/model/graph.ts';

export interface FlowOptions {
  moveBrowser: boolean | undefined;
  /** After this no step begins. */
  pause: AbortSignal | undefined;
  /** After this no step goes on. */
  leaving: AbortSignal;
  /** Whether to leave a flow in its pause, for a later process to take up. */
  shouldPark: ((pause: Waiting, hasABrowser: boolean) => boolean) | undefined;
}

/** A timer stands still while a laptop sleeps, and an answer can come from any process. */
const [longestSleepMs, answerCheckMs] = [10_000, 100];

/** Until the flow has ended, or the run is paused, or the flow is parked in a pause that `shouldPark` gives up on. */
export async function runFlow(flow: Flow, options: FlowOptions): Promise<void> {
  try {
    while (!flow.state.ending && !options.pause?.aborted) {
      const { pause, node } = flow.state;
      if (pause && !flow.lease.signal.aborted) {
        const stopped = AbortSignal.any([flow.lease.signal, ...(options.pause ? [options.pause] : [])]);
        const isOver =
          'until' in pause ? await waitOut(flow, pause, stopped, options) : await runBranches(flow, stopped, options);
        if (!isOver && flow.lease.signal.reason === undefined) return;
      }
      if (options.moveBrowser && nodeOf(flow.workflow, node).type === 'browser') await flow.browser.moveIfLossless();
      if (flow.lease.signal.reason instanceof LeaseLost) throw flow.lease.signal.reason;
      await runStep(flow, { leaving: options.leaving });
      // Steps with no script never wait for anything, and would keep signals and timers from being heard.
      await setImmediate();
    }
  } catch (error) {
    if (!(error instanceof Paused)) throw error;
  }
}

/** False if it is not over. */
async function waitOut(flow: Flow, pause: Waiting, stopped: AbortSignal, options: FlowOptions): Promise<boolean> {
  await announce(flow, pause);
  for (;;) {
    const leftMs = (await dueAtOf(flow.store, flow.state)) - Date.now();
    if (leftMs <= 0) return true;
    if (stopped.aborted || options.shouldPark?.(pause, flow.browser.live !== undefined)) return false;
    await sleep(Math.min(leftMs, pause.question ? answerCheckMs : longestSleepMs), undefined, {
      signal: stopped,
    }).catch(ignore);
  }
}

/** False if some have yet to end. */
async function runBranches(parent: Flow, stopped: AbortSignal, options: FlowOptions): Promise<boolean> {
  // A parent's open page is as good a reason to stay as a branch's own.
  const shouldPark: FlowOptions['shouldPark'] = (pause, hasABrowser) =>
    options.shouldPark?.(pause, hasABrowser || parent.browser.live !== undefined) ?? false;
  for (let fanOut = fanOutOf(parent.state); fanOut && fanOut.settled < fanOut.count; fanOut = fanOutOf(parent.state)) {
    const haveEnded = await runPass(parent, fanOut, stopped, { ...options, shouldPark });
    if (stopped.aborted) return false;
    if (haveEnded) await settlePass(parent, fanOut);
    else if ((await dueAtOf(parent.store, parent.state)) > Date.now()) return false;
  }
  return true;
}

async function runPass(parent: Flow, fanOut: FanOut, stopped: AbortSignal, options: FlowOptions): Promise<boolean> {
  const { services, lease } = parent;
  const ids = await openPass(parent, fanOut);
  await parent.events.flush();
  let stopping: Promise<unknown> | undefined;
  using _listener = addAbortListener(lease.signal, () => {
    // If this fails, closing the run stops them.
    if (lease.signal.reason instanceof Marked)
      stopping = stopBranches(services, parent.store, parent.state).catch(ignore);
  });

  const runBranch = async (id: string): Promise<boolean> => {
    if (stopped.aborted) return false;
    const store = parent.store.ofFlow(id);
    await using own = await Lease.take(store, services);
    await using flow = await Flow.open(services, store, own, parent);
    await runFlow(flow, options);
    await flow.browser.saveForResume();
    return flow.state.ending !== undefined;
  };
  return (await inParallel(ids, runBranch, fanOut.concurrency).finally(() => stopping)).every(Boolean);
}
