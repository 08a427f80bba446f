import { hasOpenItems } from '../../contract/items.ts';
import { hasEnded, type RunItem } from '../../contract/stored-run.ts';
import { limits } from '../../core/limits.ts';
import { stopBranches } from '../../engine/state/branches.ts';
import { EventLog } from '../../engine/state/event-log.ts';
import type { Lease } from '../../engine/state/lease.ts';
import { endSessionsOf } from '../../engine/state/remote-sessions.ts';
import { markEnded } from '../../engine/state/run-status.ts';
import type { Stores } from '../../engine/state/services.ts';
import { itemCountsOf } from '../../storage/items.ts';
import { queueNotification } from '../../storage/outbox.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { VersionHistory } from '../../storage/versions.ts';
import { wipeKey, wipeSchedule } from '../../storage/wipe-schedule.ts';
import { deliver } from '../artifacts/deliver.ts';
import { closeItems } from '../items/close.ts';
import { summaryOf } from './record.ts';
import { judgeRehearsal } from './rehearsal.ts';
import { scheduleWipe, wipe } from './wipe.ts';

/**
 * Closes a run whose root flow has ended. A process may die at any point in it: a second call does what is left, and
 * repeats nothing that was announced.
 */
export async function finishRun(stores: Stores, lease: Lease): Promise<RunItem> {
  const found = await lease.store.run();
  const run = hasEnded(found) ? found : await endRun(stores, lease, found);
  if (run.status === 'completed' && run.keptUntil !== undefined && !(await needsRequest(lease.store, run)))
    await wipe(stores.storage, lease);
  await stores.onNotifications?.(run.id);
  return run;
}

async function endRun(stores: Stores, lease: Lease, found: RunItem): Promise<RunItem> {
  const [{ store }, { storage }] = [lease, stores];
  if (!lease.flow.ending) throw new Error(`The run ${store.id} cannot be closed before its flow has ended.`);
  // A resumed run is closed again, and each closing has its own key.
  const closingKey = `closing#${found.resumes ?? 0}#${lease.flow.seq}`;
  const begunAt = store.clock.now();
  const [reached, earlier] = await Promise.all([
    store.values.read(lease.flow.ending),
    store.closings.get(closingKey),
    // This entry is due at once, so that the next clean-up finds the run if this process dies.
    scheduleWipe(storage, store.id, begunAt),
    stopBranches(stores, store, lease.flow),
    store.publishStep(lease.flow),
  ]);
  // No flow can ask or act any more, so secret answers go before anything that can be slow or fail.
  await Promise.all([store.clearQuestions(), store.secrets.clear()]);
  if (found.browser !== undefined) await endRemoteSessions(stores, lease);
  // The results are among the files to deliver, and their counts decide whether the run is ok.
  const open = (await closeItems(store)) ? await store.run() : found;

  const ending = earlier
    ? reached
    : await (open.isRehearsal ? judgeRehearsal(open, lease, reached) : deliver(stores, open, lease, reached));
  const { endedAt, lastEvent } = earlier ?? {
    endedAt: store.clock.timestamp(),
    lastEvent: await store.events.lastSeq(),
  };
  if (!earlier) await store.closings.put(closingKey, { endedAt, lastEvent });

  const { status } = ending;
  const [outcome, reason] = status === 'completed' ? [ending.outcome, undefined] : [undefined, ending.reason];
  const now = earlier ? begunAt : Date.parse(endedAt);
  const keptUntil = status === 'completed' && !(await needsRequest(store, open)) ? begunAt : now + limits.keptStateMs;
  const expiresAt = now + open.retentionMs;
  await Promise.all([keptUntil, expiresAt].map((due) => scheduleWipe(storage, store.id, due)));
  const details = { status, reason: reason ?? null, outcome: outcome ?? null };
  const summary = summaryOf({ ...open, status, outcome });
  const { id, workflow, ok, items } = summary;
  const notification = { id, workflow, ok, ...details, question: null, questionId: null, ...(items && { items }) };
  await Promise.all([
    queueNotification(storage, store, open, `ended ${open.resumes ?? 0}`, notification),
    new VersionHistory(storage, workflow).addEnding(summary),
  ]);
  // The event is written before the status, so that a follower that stops when the run ends still sees it.
  if (!earlier || !(await hasEndEvent(store, lastEvent)))
    await new EventLog(store, stores).write({ type: 'run.ended', node: null, ...details }, endedAt);
  const run = await markEnded(store, status, { reason, outcome, endedAt, keptUntil, expiresAt });
  if (![keptUntil, expiresAt].includes(begunAt)) await wipeSchedule(storage).delete(wipeKey(id, begunAt));
  return run;
}

async function endRemoteSessions(stores: Stores, lease: Lease): Promise<void> {
  await lease.apply({ remoteSession: undefined, tabs: undefined });
  for (const text of await endSessionsOf(stores, lease.store.id))
    await new EventLog(lease.store, stores).write({ type: 'browser.warning', node: null, text });
}

/** A retry needs what the record does not show of the request, such as cookies. */
async function needsRequest(store: RunStore, run: RunItem): Promise<boolean> {
  const items = itemCountsOf(run);
  return items !== undefined && hasOpenItems(items) && !(await store.values.read(run.shown)).isWhole;
}

async function hasEndEvent(store: RunStore, afterSeq: number): Promise<boolean> {
  for await (const { type } of store.events.after(afterSeq)) if (type === 'run.ended') return true;
  return false;
}
