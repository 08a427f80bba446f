import { InputError } from '../core/errors.ts';
import { HeldError, Lease } from '../engine/lease.ts';
import type { Services } from '../engine/services.ts';
import type { Ending } from '../storage/run-items.ts';
import type { RunStore } from '../storage/run-store.ts';
import { finishRun } from './finish.ts';
import { hasEnded } from './record.ts';

/** Marks the run, for its holder to see. With no live holder, closes it at once. */
export async function cancelRun(services: Services, store: RunStore): Promise<void> {
  const run = await store.run();
  if (run.status === 'cancelled') return;
  if (hasEnded(run)) throw new InputError(`The run ${run.id} has already ${run.status}. There is nothing to cancel.`);
  await store.updateFlow({ set: { cancelRequested: true } }, [{ field: 'ending', exists: false }]);
  try {
    await using lease = await Lease.take(store, services);
    if (hasEnded(await store.run())) return;
    const ending: Ending = { status: 'cancelled', reason: 'user_requested', error: null };
    if (!lease.flow.ending) await lease.update({ ending: await store.values.write(ending) });
    await finishRun(services, store, lease);
  } catch (error) {
    if (!(error instanceof HeldError)) throw error;
  }
}
