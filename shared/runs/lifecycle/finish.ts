import type { RunItem } from '../../contract/stored-run.ts';
import { limits } from '../../core/limits.ts';
import { stopBranches } from '../../engine/state/branches.ts';
import { EventLog } from '../../engine/state/event-log.ts';
import type { Lease } from '../../engine/state/lease.ts';
import { markEnded } from '../../engine/state/run-status.ts';
import type { Stores } from '../../engine/state/services.ts';
import { queueNotification } from '../../storage/outbox.ts';
import { deliver } from '../artifacts/deliver.ts';
import { summaryOf } from './record.ts';
import { scheduleWipe, wipe } from './retention.ts';

/** Closes a run whose root flow has ended. It is safe to repeat, so a process may die at any point in it. */
export async function finishRun(stores: Stores, lease: Lease): Promise<RunItem> {
  const { store } = lease;
  if (!lease.flow.ending) throw new Error(`The run ${store.id} cannot be closed before its flow has ended.`);
  const [open, reached] = await Promise.all([
    store.run(),
    store.values.read(lease.flow.ending),
    stopBranches(stores, store, lease.flow),
    store.publishStep(lease.flow),
  ]);
  const ending = await deliver(stores, open, lease, reached);
  const { status } = ending;
  const [outcome, reason] = status === 'completed' ? [ending.outcome, undefined] : [undefined, ending.reason];
  const time = new Date(store.clock.now());
  const keptUntil = time.getTime() + (status === 'completed' ? 0 : limits.keptStateMs);

  const expiresAt = time.getTime() + open.retentionMs;
  await Promise.all([keptUntil, expiresAt].map((due) => scheduleWipe(stores.storage, store.id, due)));
  const details = { status, reason: reason ?? null, outcome: outcome ?? null };
  const { id, workflow, ok } = summaryOf({ ...open, status, outcome });
  const notification = { id, workflow, ok, ...details, question: null, questionId: null };
  await queueNotification(stores.storage, store, open, `ended ${open.resumes ?? 0}`, notification);
  // The event is written before the status, so that a follower that stops when the run ends still sees it.
  const endedAt = time.toISOString();
  await new EventLog(store, stores).write({ type: 'run.ended', node: null, ...details }, endedAt);
  const run = await markEnded(store, status, { reason, outcome, endedAt, keptUntil, expiresAt });
  await Promise.all([store.clearQuestions(), store.secrets.clear()]);
  if (status === 'completed') await wipe(stores.storage, lease);
  await stores.onNotifications?.(id);
  return run;
}
