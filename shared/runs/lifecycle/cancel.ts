import { hasEnded, type RunItem } from '../../contract/stored-run.ts';
import { ConflictError } from '../../core/errors.ts';
import type { Lease } from '../../engine/state/lease.ts';
import { StopRequested } from '../../engine/state/stops.ts';
import { endFlow } from '../../engine/state/transitions.ts';
import { changeAfterFinally } from '../../engine/step/finally.ts';
import type { FlowItem } from '../../storage/flow-items.ts';
import type { RunStore } from '../../storage/run-store.ts';

/** Marks the run, for its holder to see. Undefined if it is cancelled already. Its `finally` is never cancelled. */
export async function requestCancel(store: RunStore): Promise<FlowItem | undefined> {
  const run = await store.run();
  if (run.status === 'cancelled') return undefined;
  if (hasEnded(run))
    throw new ConflictError(`The run ${run.id} has already ${run.status}. There is nothing to cancel.`);
  const isStillRunning = ['ending', 'closing'].map((field) => ({ field, exists: false }));
  return (await store.updateFlow({ set: { cancelRequested: true } }, isStillRunning)) ?? store.flow();
}

/** A run that is in its lock's queue has no right to act, also at its end. */
export function mustRunFinally({ hasAFinally, status }: RunItem, { ending }: FlowItem): boolean {
  return hasAFinally === true && status !== 'queued' && !ending;
}

/** For a flow that no process will run any more. One that has an ending keeps it. */
export async function endAsRequested(lease: Lease): Promise<void> {
  const { values } = lease.store;
  const { ending, closing } = lease.flow;
  const request = StopRequested.on(lease.flow);
  if (closing) await lease.apply(await changeAfterFinally(values, closing));
  else if (request && !ending) await lease.apply(endFlow(await values.write(request.ending)));
}
