// Executes a run on this machine. A loop does the work that the state machine does in a stack.
import { hasEnded } from '../../contract/stored-run.ts';
import { EventLog } from '../../engine/state/event-log.ts';
import { Lease } from '../../engine/state/lease.ts';
import type { Services } from '../../engine/state/services.ts';
import { Paused } from '../../engine/state/stops.ts';
import { Flow } from '../../engine/step/flow.ts';
import { endAsRequested } from '../../runs/lifecycle/cancel.ts';
import { finishRun } from '../../runs/lifecycle/finish.ts';
import { reopenRun, type ResumeRequest } from '../../runs/lifecycle/resume.ts';
import { joinLock } from '../../runs/queue/lock.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { holdLimitsOf, type HoldLimits } from '../parking.ts';
import { leaveFlow, runFlow } from './run-flow.ts';

/** How long the current step may continue after a request to pause. A step that finishes needs no recovery. */
const graceMs = 2000;

export interface DriveOptions {
  resume?: ResumeRequest | undefined;
  /** Wraps the reopening of the run, to keep it in the audit log. */
  audit?: ((reopen: () => Promise<void>) => Promise<void>) | undefined;
  moveBrowser?: boolean | undefined;
  /** Abort this to stop and leave the run open for `resume`. */
  pause?: AbortSignal | undefined;
  /** By default the run is never parked. */
  holdLimits?: HoldLimits;
  /** Returns instead of waiting if another run holds the lock. */
  parkIfQueued?: boolean;
}

/** Runs a run until it has ended and is closed, or is paused or parked. */
export async function drive(services: Services, store: RunStore, options: DriveOptions = {}): Promise<void> {
  await using lease = await Lease.take(store, services);
  // The run was cancelled while it was queued.
  if (lease.flow.cancelRequested && !options.resume?.from && (await store.run()).status === 'queued')
    await endAsRequested(lease);
  const { resume, audit } = options;
  if (resume) await (audit?.(() => reopenRun(services, lease, resume)) ?? reopenRun(services, lease, resume));
  if (!lease.flow.ending && (await waitForLock(services, lease, options))) {
    await using flow = await Flow.open(services, lease);
    if (options.resume)
      flow.events.emit({
        type: 'run.resumed',
        node: null,
        id: store.id,
        workflow: flow.workflow.name,
        ...(flow.isRehearsal && { isRehearsal: true }),
      });
    await runSteps(flow, options);

    await leaveFlow(flow);
    if (!flow.state.ending && options.pause?.aborted) flow.events.emit({ type: 'run.paused', node: flow.state.node });
  }
  if (lease.flow.ending && !hasEnded(await store.run())) await finishRun(services, lease);
}

/** Returns false if the run was cancelled meanwhile, or stays in the queue. */
async function waitForLock(services: Services, lease: Lease, { pause, parkIfQueued }: DriveOptions): Promise<boolean> {
  const { store } = lease;
  const lock = await joinLock(services, await store.run());
  for (let polls = 0; lock && !(await lock.take(store)); polls++) {
    if (lease.flow.cancelRequested) await endAsRequested(lease);
    if (lease.flow.ending || lease.signal.aborted || pause?.aborted || parkIfQueued) return false;
    if (polls === 0) {
      const text = `Waiting for the lock, which the run ${await lock.advance()} has.`;
      await new EventLog(store, services).write({ type: 'run.queued', node: null, text });
    }
    await store.clock.sleep(100);
  }
  return true;
}

async function runSteps(flow: Flow, options: DriveOptions): Promise<void> {
  const { moveBrowser, pause, holdLimits = holdLimitsOf.terminal } = options;
  using timers = new DisposableStack();
  const exiting = new AbortController();
  const exitSoon = (): void => {
    timers.use(flow.store.clock.after(graceMs, () => exiting.abort(new Paused())));
  };
  pause?.addEventListener('abort', exitSoon);
  timers.defer(() => pause?.removeEventListener('abort', exitSoon));
  await runFlow(flow, { moveBrowser, pause, holdLimits, exiting: exiting.signal });
}
