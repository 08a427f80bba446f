// The local driver: a loop decides what runs next, where a deployed stack has a state machine.
import { setTimeout as sleep } from 'node:timers/promises';
import { deadline } from '../../core/async.ts';
import { Flow } from '../../engine/step/flow.ts';
import { Lease } from '../../engine/state/lease.ts';
import type { Services } from '../../engine/state/services.ts';
import { Paused } from '../../engine/state/stops.ts';
import { endAsMarked } from '../../runs/lifecycle/cancel.ts';
import { finishRun } from '../../runs/lifecycle/finish.ts';
import { joinLock } from '../../runs/queue/lock.ts';
import { hasEnded } from '../../runs/lifecycle/record.ts';
import { reopenRun, type ResumeRequest } from '../../runs/lifecycle/resume.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { runFlow, type FlowOptions } from './run-flow.ts';

/** How long the current step may go on after a request to pause. One that finishes needs no recovery. */
const graceMs = 2000;

export interface DriveOptions {
  resume?: ResumeRequest | undefined;
  moveBrowser?: boolean | undefined;
  /** Aborts to leave the run open, for `resume`. */
  pause?: AbortSignal | undefined;
  shouldPark?: FlowOptions['shouldPark'];
  parksInAQueue?: boolean;
}

/** Runs a run until it has ended and is closed, or is paused or parked. */
export async function drive(services: Services, store: RunStore, options: DriveOptions = {}): Promise<void> {
  await using lease = await Lease.take(store, services);
  // A cancel that came while it was queued.
  if (lease.flow.cancelRequested && !options.resume?.from && (await store.run()).status === 'queued')
    await endAsMarked(store, lease);
  if (options.resume) await reopenRun(services, store, lease, options.resume);
  if (!lease.flow.ending && (await waitForTheLock(services, store, lease, options))) {
    await using flow = await Flow.open(services, store, lease);
    if (options.resume)
      flow.events.emit('run.resumed', null, {
        id: store.id,
        workflow: flow.workflow.name,
      });
    await runSteps(flow, options);

    await flow.browser.saveForResume();
    if (!flow.state.ending && options.pause?.aborted) flow.events.emit('run.paused', flow.state.node);
  }
  if (lease.flow.ending && !hasEnded(await store.run())) await finishRun(services, store, lease);
}

/** False if the run has been cancelled meanwhile, or is left in the queue. */
async function waitForTheLock(
  services: Services,
  store: RunStore,
  lease: Lease,
  { pause, parksInAQueue }: DriveOptions,
): Promise<boolean> {
  const lock = await joinLock(services, await store.run());
  for (let looks = 0; lock && !(await lock.take(store)); looks++) {
    if (lease.flow.cancelRequested) await endAsMarked(store, lease);
    if (lease.flow.ending || lease.signal.aborted || pause?.aborted || parksInAQueue) return false;
    if (looks === 0) {
      const text = `Waiting for the lock, which the run ${await lock.pass()} has.`;
      for (const event of await store.events.append([
        { time: new Date().toISOString(), type: 'run.queued', node: null, text },
      ]))
        services.onEvent?.(event);
    }
    await sleep(100);
  }
  return true;
}

async function runSteps(flow: Flow, { moveBrowser, pause, shouldPark }: DriveOptions): Promise<void> {
  using timers = new DisposableStack();
  const leaving = new AbortController();
  const leaveSoon = (): void => {
    const { signal } = timers.use(deadline(graceMs, () => new Paused()));
    signal.addEventListener('abort', () => leaving.abort(signal.reason));
  };
  pause?.addEventListener('abort', leaveSoon);
  timers.defer(() => pause?.removeEventListener('abort', leaveSoon));
  await runFlow(flow, { moveBrowser, pause, shouldPark, leaving: leaving.signal });
}
