import { hasEnded, type RunItem } from '../../contract/stored-run.ts';
import { ConflictError } from '../../core/errors.ts';
import type { Lease } from '../../engine/state/lease.ts';
import { StopRequested } from '../../engine/state/stops.ts';
import { endFlow } from '../../engine/state/transitions.ts';
import { changeAfterFinally } from '../../engine/step/finally.ts';
import type { FlowItem } from '../../storage/flow-items.ts';
import type { RunStore } from '../../storage/run-store.ts';

/** Stores a stop request, unless the flow has ended or is in `finally`. Returns undefined for a cancelled run. */
export async function requestCancel(store: RunStore): Promise<FlowItem | undefined> {
  const run = await store.run();
  if (run.status === 'cancelled') return undefined;
  if (hasEnded(run))
    throw new ConflictError(`The run ${run.id} has already ${run.status}. There is nothing to cancel.`);
  const isStillRunning = ['ending', 'closing'].map((field) => ({ field, exists: false }));
  return (await store.updateFlow({ set: { cancelRequested: true } }, isStillRunning)) ?? store.flow();
}

/** A queued run does not hold its lock, so it must not run even its `finally`. */
export function mustRunFinally({ hasAFinally, status }: RunItem, { ending }: FlowItem): boolean {
  return hasAFinally === true && status !== 'queued' && !ending;
}

/** Ends a flow that no process will run again, according to its stop request. An existing ending is kept. */
export async function endAsRequested(lease: Lease): Promise<void> {
  const { values } = lease.store;
  const { ending, closing } = lease.flow;
  const request = StopRequested.on(lease.flow);
  if (closing) await lease.apply(await changeAfterFinally(values, closing));
  else if (request && !ending) await lease.apply(endFlow(await values.write(request.ending)));
}
