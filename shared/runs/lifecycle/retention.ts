// A run is wiped when it completes, or a day after it fails or is cancelled. The rest is deleted when the run expires.
import { hasEnded } from '../../contract/stored-run.ts';
import { asError } from '../../core/errors.ts';
import { HeldError, Lease } from '../../engine/state/lease.ts';
import { sweepSessions } from '../../engine/state/remote-sessions.ts';
import type { Stores } from '../../engine/state/services.ts';
import { deleteExpiredAnswers } from '../../storage/answer-keys.ts';
import { PendingUploads } from '../../storage/pending-uploads.ts';
import { RunStore } from '../../storage/run-store.ts';
import { ordinal } from '../../storage/table.ts';
import { wipeKey, wipeSchedule } from '../../storage/wipe-schedule.ts';
import { deleteRun } from './delete.ts';
import { finishRun } from './finish.ts';
import { wipe } from './wipe.ts';

/**
 * Returns a warning for each thing that it could not remove. That stops nothing else, and the next call tries again.
 * It does not close `resumedRun`, which the caller is about to close and report.
 */
export async function wipeOverdueRuns(stores: Stores, resumedRun?: string): Promise<string[]> {
  const { storage } = stores;
  const warnings = new Set<string>();
  const attempt = (what: string, work: Promise<void>): Promise<void> =>
    work.catch((error: unknown) => {
      if (error instanceof HeldError) return;
      const remedy = 'It is tried again later, and stays stored until that cause is removed.';
      warnings.add(`Cleaning up ${what} failed (${asError(error).message}). ${remedy}`);
    });
  await Promise.all([
    attempt('expired uploads', new PendingUploads(storage).deleteExpired()),
    attempt('expired answers', deleteExpiredAnswers(storage)),
  ]);
  const overdue = await wipeSchedule(storage).query({ from: ordinal(storage.clock.now()), descending: true });
  for (const { item } of overdue) await attempt(`the run ${item.id}`, cleanUp(stores, item, item.id === resumedRun));
  await attempt(
    'remote browsers',
    sweepSessions(stores).then((left) => left.forEach((warning) => warnings.add(warning))),
  );
  return [...warnings];
}

async function cleanUp(stores: Stores, { id, due }: { id: string; due: number }, isResumed: boolean): Promise<void> {
  const { storage } = stores;
  const store = new RunStore(storage, id);
  const run = await store.findRun({ evenIfExpired: true });
  // The entry is stale if the run has been resumed since.
  const isDue = async (): Promise<boolean> => (await store.findRun())?.keptUntil === due;
  if (run && !hasEnded(run) && (await store.findFlow())?.ending) {
    // The run is being closed, or its process died while closing it. In a stack, its execution or the sweep goes on.
    if (run.isInAStack || isResumed) return;
    await using lease = await Lease.take(store, stores);
    if (lease.flow.ending) await finishRun(stores, lease);
  } else if (run?.expiresAt === due) await deleteRun(stores, store, run);
  if (await isDue()) {
    await using lease = await Lease.take(store, stores);
    if (await isDue()) await wipe(storage, lease);
  }
  await wipeSchedule(storage).delete(wipeKey(id, due));
}
