// A wipe deletes what a run needs only to continue: browser state, request, session, workspace and branches.
import { inParallel } from '../../core/async.ts';
import type { Lease } from '../../engine/state/lease.ts';
import { fanOutOf, valuesOwnedBy } from '../../storage/flow-items.ts';
import type { Storage } from '../../storage/ports.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { wipeKey, wipeSchedule } from '../../storage/wipe-schedule.ts';

export async function scheduleWipe(storage: Storage, id: string, due: number): Promise<void> {
  await wipeSchedule(storage).put(wipeKey(id, due), { id, due });
}

export async function wipe(storage: Storage, lease: Lease): Promise<void> {
  const { store } = lease;
  const { request, keptUntil = 0 } = (await store.findRun({ evenIfExpired: true })) ?? {};
  await Promise.all([
    store.folder('workspace').clear(),
    store.session().wipe(),
    store.live.clear(),
    removeBranches(store),
  ]);
  const fanOut = fanOutOf(lease.flow);
  const { cookies, checkpoint, tabs } = lease.flow;
  for (const stored of [cookies, checkpoint, tabs, fanOut?.cookies, fanOut?.checkpoint, request])
    await store.values.discard(stored);
  await lease.apply({ cookies: undefined, checkpoint: undefined, tabs: undefined });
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
