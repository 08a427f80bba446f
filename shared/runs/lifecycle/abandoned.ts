import { hasEnded, type RunItem } from '../../contract/stored-run.ts';
import { isHeld } from '../../engine/state/lease.ts';
import { RunStore } from '../../storage/run-store.ts';
import type { Runtime } from '../runtime.ts';

/** What only the runtime knows of a run. Call it before reading the record, as it withdraws questions that are void. */
export async function abandonment(runtime: Runtime, run: RunItem): Promise<{ isAbandoned?: true }> {
  if (hasEnded(run)) return {};
  const store = new RunStore(runtime.stores.storage, run.id);
  if (run.status === 'waiting') await runtime.withdrawLostQuestions(store);
  const flow = await store.findFlow();
  return flow && !isHeld(flow, runtime.stores) && (await runtime.isAbandoned(store)) ? { isAbandoned: true } : {};
}
