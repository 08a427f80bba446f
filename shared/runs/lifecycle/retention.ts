// A wipe deletes what a run needs only to continue: browser state, request, session, workspace and branches. It happens
// when the run completes, or a day after it fails or is cancelled. The rest is deleted when the run expires.
import { inParallel } from '../../core/async.ts';
import { HeldError, Lease } from '../../engine/state/lease.ts';
import type { Stores } from '../../engine/state/services.ts';
import { deleteExpiredAnswers } from '../../storage/answer-keys.ts';
import { fanOutOf, valuesOwnedBy } from '../../storage/flow-items.ts';
import { PendingUploads } from '../../storage/pending-uploads.ts';
import type { Storage } from '../../storage/ports.ts';
import { RunStore } from '../../storage/run-store.ts';
import { ordinal } from '../../storage/table.ts';
import { wipeKey, wipeSchedule } from '../../storage/wipe-schedule.ts';
import { deleteRun } from './delete.ts';

export async function scheduleWipe(storage: Storage, id: string, due: number): Promise<void> {
  await wipeSchedule(storage).put(wipeKey(id, due), { id, due });
}

export async function wipe(storage: Storage, lease: Lease): Promise<void> {
  const { store } = lease;
  const { request, keptUntil = 0 } = (await store.findRun({ evenIfExpired: true })) ?? {};
  await Promise.all([store.folder('workspace').clear(), store.session().wipe(), removeBranches(store)]);
  const fanOut = fanOutOf(lease.flow);
  for (const stored of [lease.flow.cookies, lease.flow.checkpoint, fanOut?.cookies, fanOut?.checkpoint, request])
    await store.values.discard(stored);
  await lease.apply({ cookies: undefined, checkpoint: undefined });
  await store.updateRun({ set: { request: undefined, keptUntil: undefined } });
  await wipeSchedule(storage).delete(wipeKey(store.id, keptUntil));
}

/** Nothing is lost, because the branches' results are in their parents' variables and their steps are in the events. */
async function removeBranches(store: RunStore): Promise<void> {
  const branches = (await store.flows.query()).filter(({ item }) => item.branch);
  await inParallel(
    branches.flatMap(({ item }) => valuesOwnedBy(item)),
    (stored) => store.values.discard(stored),
  );
  await store.flows.delete(...branches.map(({ sort }) => sort));
}

export async function wipeOverdueRuns(stores: Stores): Promise<void> {
  const { storage } = stores;
  await Promise.all([new PendingUploads(storage).deleteExpired(), deleteExpiredAnswers(storage)]);
  const overdue = await wipeSchedule(storage).query({ from: ordinal(storage.clock.now()), descending: true });
  for (const { sort, item } of overdue) {
    const store = new RunStore(storage, item.id);
    // The entry is stale if the run has been resumed since.
    const isDue = async (): Promise<boolean> => (await store.findRun())?.keptUntil === item.due;
    try {
      const run = await store.findRun({ evenIfExpired: true });
      if (run?.expiresAt === item.due) await deleteRun(stores, store, run);
      else if (await isDue()) {
        await using lease = await Lease.take(store, stores);
        if (await isDue()) await wipe(storage, lease);
      }
      await wipeSchedule(storage).delete(sort);
    } catch (error) {
      if (!(error instanceof HeldError)) throw error;
    }
  }
}
