// A runner is one Lambda invocation. It holds a flow and its browser, and runs one step for each task.
import { asError, ServiceError, StepwrightError } from '../../core/errors.ts';
import { limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import { HeldError, Lease } from '../../engine/state/lease.ts';
import type { Services, Stores } from '../../engine/state/services.ts';
import { stepResultOf } from '../../engine/state/step-result.ts';
import { LeaseLost } from '../../engine/state/stops.ts';
import { Flow } from '../../engine/step/flow.ts';
import { longestStepMs, runStep } from '../../engine/step/step.ts';
import { endAsRequested, mustRunFinally } from '../../runs/lifecycle/cancel.ts';
import { RunLock } from '../../runs/queue/lock.ts';
import { questionOf } from '../../storage/flow-items.ts';
import { RunStore, UnknownRunError } from '../../storage/run-store.ts';
import { nodeOf, pauses } from '../../workflow/model/graph.ts';
import { detourOf } from './detours.ts';
import { reserveMs, shouldLeaveBefore, shouldLeaveIdle, type Lifetime } from './leaving.ts';
import type { WakeMessage } from './machine-state.ts';
import { Mailbox } from './mailbox.ts';
import type { StepFunctions } from './step-functions.ts';

const [fastestPollMs, slowestPollMs] = [50, 500];

export interface RunnerHost {
  stores: Stores;
  /** This is called only after the lease is taken, so that a needless wake-up reads no secrets. */
  services(): Promise<Services>;
  machines: StepFunctions;
  lifetime(): Lifetime;
}

/** The options that `run --stack` passes to a run's runners. */
export type RunnerOptions = { trace?: boolean; moveBrowser?: boolean };

/** Runs a flow's steps until the runner should leave, and returns the reason. */
export async function serveFlow(host: RunnerHost, { run, flow }: WakeMessage): Promise<string> {
  const store = new RunStore(host.stores.storage, run, flow);
  try {
    if (!(await store.flow()).token) return 'There is no task.';
    await using lease = await Lease.take(store, host.stores);
    return lease.flow.token ? await serveHeldFlow(host, store, lease) : 'There is no task.';
  } catch (error) {
    if (error instanceof HeldError) return 'Another runner has the flow.';
    if (error instanceof LeaseLost || error instanceof UnknownRunError) return error.message;
    throw error;
  }
}

async function serveHeldFlow(host: RunnerHost, store: RunStore, lease: Lease): Promise<string> {
  const run = await store.run();
  const { version, driver, lock, status } = run;
  // A queued run's execution starts just before its status changes to `running`.
  if (lock && status === 'queued') await new RunLock(host.stores, lock.id).take(store);
  using mailbox = new Mailbox(lease, host.machines, version);
  let why: string | undefined = 'The flow has ended.';
  try {
    if (!lease.flow.ending) {
      await countAttempt(lease);
      const options: RunnerOptions = driver ? await store.values.read(driver) : {};
      const services = await host.services();
      const browser = { ...services.browser, trace: options.trace };
      await using flow = await Flow.open({ ...services, browser }, lease);
      why = await runSteps(host, flow, mailbox, options);
    }
  } catch (error) {
    if (error instanceof LeaseLost) throw error;
    why = cutText(asError(error).message, 1000);
    await recordFault(lease, error, why, mustRunFinally(run, lease.flow));
  }
  if (why === undefined) return 'No task came.';
  await mailbox.leave(why);
  return why;
}

/** Returns the reason to leave, or undefined if the lease is already released. */
async function runSteps(
  host: RunnerHost,
  flow: Flow,
  mailbox: Mailbox,
  { moveBrowser }: RunnerOptions,
): Promise<string | undefined> {
  const { browser } = flow;
  for (let isFresh = true, isBatchDue = false; !flow.state.ending;) {
    if (mailbox.isEmpty && !flow.lease.signal.aborted) {
      if (!(await waitForTask(host, flow, mailbox))) return undefined;
    } else if (mailbox.isStepRequested || isBatchDue || flow.lease.signal.aborted) {
      isBatchDue = false;
      if (await sendDetour(flow, mailbox)) continue;
      const node = nodeOf(flow.workflow, flow.state.node);

      const mayLeave =
        !isFresh && node.type !== 'output' && !(flow.state.pause && pauses(node)) && !flow.lease.signal.aborted;
      if (mayLeave && (await shouldLeaveBefore(longestStepMs(flow), host.lifetime(), () => browser.lossIfMoved()))) {
        await browser.save();
        return 'The next step needs a runner with more time.';
      }
      if (moveBrowser && node.type === 'browser') await browser.moveIfLossless();
      const wasOnPath = flow.state.batch?.path !== undefined;
      await runStep(flow, { longestMs: Math.max(1000, host.lifetime().remainingMs - reserveMs) });
      isFresh = false;
      // The batch chooses its next path in the same task, so that an item costs no more states than it has steps.
      isBatchDue = wasOnPath && flow.state.batch !== undefined && !flow.state.batch.path;
    } else {
      await mailbox.reply();
    }
  }
  await browser.saveForResume();
  return 'The flow has ended.';
}

/** Returns true if the step cannot run yet, and the machine has been told what to do meanwhile. */
async function sendDetour(flow: Flow, mailbox: Mailbox): Promise<boolean> {
  const detour = flow.lease.signal.aborted ? undefined : await detourOf(flow);
  if (!detour) return false;
  await flow.events.flush();
  await (mailbox.needsSuccessor ? mailbox.reply() : mailbox.replyWithDetour(detour));
  return true;
}

/** Returns false if the runner stopped waiting and released the flow. */
async function waitForTask(host: RunnerHost, flow: Flow, mailbox: Mailbox): Promise<boolean> {
  const { clock } = flow.store;
  const idleSince = clock.now();
  while (mailbox.isEmpty && !flow.lease.signal.aborted) {
    const [now, result] = [clock.now(), stepResultOf(flow.state)];
    const idle = { now, forMs: now - idleSince, result, hasBrowser: isPageAtStake(flow) };
    if (await shouldLeaveIdle(idle, host.lifetime(), () => flow.browser.lossIfMoved())) {
      // The browser stays open until the release has succeeded, in case a task arrives first.
      await flow.browser.save();
      await flow.events.flush();
      if (await mailbox.leaveIfEmpty()) return false;
    }
    await clock.sleep(Math.min(Math.max(fastestPollMs, idle.forMs / 10), slowestPollMs));
    await flow.lease.refresh();
  }
  return true;
}

/** A remote page needs a runner only for a person who has come to work on it. Their console then asks for one. */
function isPageAtStake({ browser, state, view }: Flow): boolean {
  if (!browser.session) return browser.live !== undefined;
  return browser.isAttached && questionOf(state)?.takeover !== undefined && view.isWatched;
}

/** The machine retries almost without limit, so this stops a step that kills every runner that tries it. */
async function countAttempt(lease: Lease): Promise<void> {
  const { seq, attempts } = lease.flow;
  const { count, lastError } = attempts?.seq === seq ? attempts : { count: 0 };
  if (count >= limits.runnersForAStep) {
    const cause = lastError ?? "Each one died. See the runner's log, and raise runnerMemoryMb if it ran out of memory.";
    throw new StepwrightError('RunnerError', `${count} runners in a row could not finish this step. ${cause}`);
  }
  await lease.apply({ attempts: { seq, count: count + 1, lastError } });
}

/** A transient AWS error is left for the next runner to retry. Any other error would recur, so it fails the run. */
async function recordFault(lease: Lease, error: unknown, message: string, needsFinally: boolean): Promise<void> {
  const { attempts, branch, closing, fault } = lease.flow;
  if (error instanceof ServiceError && error.isTransient) {
    await lease.apply({ attempts: attempts && { ...attempts, lastError: message } });
  } else {
    await lease.apply({ fault: fault ?? message, attempts: undefined });
    // The next runner gets one try at `finally`.
    if (!needsFinally || branch || closing || fault) await endAsRequested(lease);
  }
}
