import { ConflictError } from '../core/errors.ts';
import type { Lease } from '../engine/lease.ts';
import { Marked } from '../engine/stops.ts';
import type { FlowItem } from '../storage/run-items.ts';
import type { RunStore } from '../storage/run-store.ts';
import { hasEnded } from './record.ts';

/** Marks the run, for its holder to see. Undefined if it is cancelled already. */
export async function markCancelled(store: RunStore): Promise<FlowItem | undefined> {
  const run = await store.run();
  if (run.status === 'cancelled') return undefined;
  if (hasEnded(run))
    throw new ConflictError(`The run ${run.id} has already ${run.status}. There is nothing to cancel.`);
  const marked = await store.updateFlow({ set: { cancelRequested: true } }, [{ field: 'ending', exists: false }]);
  return marked ?? (await store.flow());
}

/** For a flow that no process is running. One that has an ending keeps it. */
export async function endAsMarked(store: RunStore, lease: Lease): Promise<void> {
  const marked = Marked.on(lease.flow);
  if (marked && !lease.flow.ending) await lease.update({ ending: await store.values.write(marked.ending) });
}
