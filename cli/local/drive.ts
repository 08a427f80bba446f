// The local driver: a loop decides what runs next, where a deployed stack has a state machine.
import { deadline } from '../../shared/core/async.ts';
import { Flow } from '../../shared/engine/flow.ts';
import { Lease } from '../../shared/engine/lease.ts';
import type { Services } from '../../shared/engine/services.ts';
import { Paused } from '../../shared/engine/stops.ts';
import { finishRun } from '../../shared/runs/finish.ts';
import { reopenRun, type ResumeRequest } from '../../shared/runs/resume.ts';
import type { RunStore } from '../../shared/storage/run-store.ts';
import { runFlow, type FlowOptions } from './run-flow.ts';

/** How long the current step may go on after a request to pause. One that finishes needs no recovery. */
const graceMs = 2000;

export interface DriveOptions {
  resume?: ResumeRequest | undefined;
  moveBrowser?: boolean | undefined;
  /** Aborts to leave the run open, for `resume`. */
  pause?: AbortSignal | undefined;
  shouldPark?: FlowOptions['shouldPark'];
}

/** Runs a run until it has ended and is closed, or is paused or parked. */
export async function drive(services: Services, store: RunStore, options: DriveOptions = {}): Promise<void> {
  await using lease = await Lease.take(store, services);
  if (options.resume) await reopenRun(services, store, lease, options.resume);
  if (!lease.flow.ending) {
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
  if (lease.flow.ending) await finishRun(services, store, lease);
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
