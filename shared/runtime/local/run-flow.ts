// Runs one flow step by step, with its waits and its branches, as the state machine does in a stack.
import { addAbortListener } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { inParallel } from '../../core/async.ts';
import { ignore } from '../../core/errors.ts';
import { stopBranches } from '../../engine/state/branches.ts';
import type { Simulation } from '../../engine/state/harness.ts';
import { isHeld, Lease } from '../../engine/state/lease.ts';
import { stepResultOf, type WaitResult } from '../../engine/state/step-result.ts';
import { LeaseLost, Paused, StopRequested } from '../../engine/state/stops.ts';
import { openPass, settlePass } from '../../engine/step/branch-passes.ts';
import { Flow } from '../../engine/step/flow.ts';
import { runStep } from '../../engine/step/step.ts';
import { announceQuestion, dueAtOf, isPageGone } from '../../runs/questions/announce.ts';
import { storeAnswer } from '../../runs/questions/answer.ts';
import { withdrawQuestion } from '../../runs/questions/withdraw.ts';
import { fanOutOf, questionOf, type FanOut } from '../../storage/flow-items.ts';
import { needsProcess } from '../../storage/questions.ts';
import { nodeOf } from '../../workflow/model/graph.ts';
import { shouldPark, type HoldLimits } from '../parking.ts';

export interface FlowOptions {
  moveBrowser: boolean | undefined;
  /** Once this aborts, no step begins. */
  pause: AbortSignal | undefined;
  /** Once this aborts, the current step is stopped too. */
  exiting: AbortSignal;
  holdLimits: HoldLimits;
  /** A parent's open page keeps a branch from being parked, just as the branch's own page does. */
  parentHasBrowser?: boolean;
  /** Is asked after each step of every flow. If it returns true, that flow takes no more steps. */
  isDone?: (flow: Flow) => boolean;
}

/** Sleeps are short, because a timer stands still while a laptop sleeps and an answer can come from any process. */
const pollMs = { sleep: 10_000, ask: 100 };

/** Returns when the flow has ended, is parked in a wait, or the run is paused. */
export async function runFlow(flow: Flow, options: FlowOptions): Promise<void> {
  const { lease } = flow;
  try {
    for (let result = stepResultOf(flow.state); result.kind !== 'ended' && !options.pause?.aborted;) {
      if (result.kind !== 'continue' && !lease.signal.aborted) {
        const stopped = AbortSignal.any([lease.signal, ...(options.pause ? [options.pause] : [])]);
        const isOver = await (result.kind === 'fanOut'
          ? runBranches(flow, stopped, options)
          : waitUntilDue(flow, result, stopped, options));
        if (!isOver && lease.signal.reason === undefined) return;
      }
      if (options.moveBrowser && nodeOf(flow.workflow, flow.state.node).type === 'browser')
        await flow.browser.moveIfLossless();
      if (lease.signal.reason instanceof LeaseLost) throw lease.signal.reason;
      result = await runStep(flow, { exiting: options.exiting });
      if (options.isDone?.(flow)) return;
      // Steps with no script never yield to the event loop, so signals and timers would not be handled.
      await setImmediate();
    }
  } catch (error) {
    if (!(error instanceof Paused)) throw error;
  }
}

/** This process is done with the flow, whose page will be gone in a moment. */
export async function leaveFlow(flow: Flow): Promise<void> {
  const question = questionOf(flow.state);
  if (question && needsProcess(question)) await withdrawQuestion(flow.store, question.id);
  await flow.closeToPerson();
  await flow.browser.saveForResume();
}

/** A remote page stays when its flow is parked, so it needs this process only while a person may work on it. */
function hasBrowser({ browser, state }: Flow, { parentHasBrowser = false }: FlowOptions): boolean {
  return parentHasBrowser || (browser.live !== undefined && (!browser.session || !!questionOf(state)?.takeover));
}

/** The branch that has the browser may be parked, or be waiting for the very slot that this one takes. */
async function isBehindIdleBranch({ services, store }: Flow, { behind }: WaitResult): Promise<boolean> {
  const holder = behind?.run === store.id ? await store.ofFlow(behind.flow).findFlow() : undefined;
  return holder !== undefined && !holder.ending && !isHeld(holder, services);
}

/** Returns false if it gives up before the wait is over. */
async function waitUntilDue(
  flow: Flow,
  wait: WaitResult,
  stopped: AbortSignal,
  options: FlowOptions,
): Promise<boolean> {
  const { clock } = flow.store;
  await announceQuestion(flow, wait);
  if (flow.harness?.simulation) return simulateWait(flow, wait, flow.harness.simulation).then(() => true);
  for (;;) {
    const leftMs = (await dueAtOf(flow.store, flow.state)) - clock.now();
    if (leftMs <= 0 || (await isPageGone(flow, wait.question))) return true;
    if (await isBehindIdleBranch(flow, wait)) return false;
    if (stopped.aborted || shouldPark(wait, options.holdLimits, hasBrowser(flow, options), clock.now())) return false;
    await clock.sleep(Math.min(leftMs, pollMs[wait.kind]), stopped);
  }
}

/** A test never waits: its question is answered or expires at once. */
async function simulateWait({ services, store }: Flow, wait: WaitResult, simulation: Simulation): Promise<void> {
  const { question, since, until } = wait;
  const answer = question && (await simulation.answer(await store.values.read(question.wording)));
  if (answer === undefined) simulation.skip(until - since);
  else await storeAnswer(services, store, services.cipher, { answer, questionId: question?.id });
}

/** Returns false if some branches have not ended. */
async function runBranches(parent: Flow, stopped: AbortSignal, options: FlowOptions): Promise<boolean> {
  const branchOptions = { ...options, parentHasBrowser: hasBrowser(parent, options) };
  for (let fanOut = fanOutOf(parent.state); fanOut && fanOut.settled < fanOut.count; fanOut = fanOutOf(parent.state)) {
    const haveEnded = await runPass(parent, fanOut, stopped, branchOptions);
    if (stopped.aborted) return false;
    if (haveEnded.every(Boolean)) await settlePass(parent, fanOut);
    // A branch that has ended may have freed the browser that the others were parked for.
    else if (parent.browser.session && haveEnded.includes(true)) continue;
    else if ((await dueAtOf(parent.store, parent.state)) > parent.store.clock.now()) return false;
  }
  return true;
}

async function runPass(parent: Flow, fanOut: FanOut, stopped: AbortSignal, options: FlowOptions): Promise<boolean[]> {
  const { services, lease } = parent;
  const ids = await openPass(parent, fanOut);
  await parent.events.flush();
  let stopping: Promise<unknown> | undefined;
  using _listener = addAbortListener(lease.signal, () => {
    // If this fails, the branches are stopped when the run is closed.
    if (lease.signal.reason instanceof StopRequested)
      stopping = stopBranches(services, parent.store, parent.state).catch(ignore);
  });

  const runBranch = async (id: string): Promise<boolean> => {
    if (stopped.aborted) return false;
    await using own = await Lease.take(parent.store.ofFlow(id), services);
    await using flow = await Flow.open(services, own, parent);
    await runFlow(flow, options);
    await leaveFlow(flow);
    return flow.state.ending !== undefined;
  };
  return await inParallel(ids, runBranch, fanOut.concurrency).finally(() => stopping);
}
