import type { RunItem } from '../../contract/stored-run.ts';
import { Lease } from '../../engine/state/lease.ts';
import { endSessionsOf } from '../../engine/state/remote-sessions.ts';
import type { Stores } from '../../engine/state/services.ts';
import { UnknownRunError, type RunStore } from '../../storage/run-store.ts';
import { wipeKey, wipeSchedule } from '../../storage/wipe-schedule.ts';

/** Deletes a run with its events and files. Throws HeldError while a live process is running it. */
export async function deleteRun(stores: Stores, store: RunStore, known?: RunItem): Promise<void> {
  const run = known ?? (await store.run());
  await using _lease = await Lease.take(store, stores).catch((error: unknown) => {
    // An earlier deletion was interrupted after it had deleted the flow's item.
    if (!(error instanceof UnknownRunError)) throw error;
    return undefined;
  });
  // The sweep reports a session that is left, and tries again.
  if (run.browser !== undefined) await endSessionsOf(stores, store.id);
  await store.delete(run);
  const dueTimes = [run.keptUntil, run.expiresAt].filter((due) => due !== undefined);
  await wipeSchedule(stores.storage).delete(...dueTimes.map((due) => wipeKey(store.id, due)));
}
