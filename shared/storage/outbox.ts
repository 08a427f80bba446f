// The outbox holds the notifications that have not been delivered yet.
import type { ItemCounts } from '../contract/items.ts';
import type { Status } from '../contract/run.ts';
import type { RunItem, Webhook } from '../contract/stored-run.ts';
import type { Storage } from './ports.ts';
import type { RunStore } from './run-store.ts';
import { digest, isNew, Table } from './table.ts';

export type RunNotification = {
  id: string;
  workflow: string;
  status: Status;
  ok: boolean | null;
  reason: string | null;
  outcome: string | null;
  question: string | null;
  questionId: string | null;
  items?: ItemCounts;
  isRehearsal?: true;
  /** For a run that waits: its page in the console, and when the question expires. */
  url?: string;
  expiresAt?: string;
};

export interface OutboxMessage {
  notice: RunNotification;
  /** A message with no webhook goes to the account's event bus. */
  webhook?: Webhook | undefined;
  profile?: string | undefined;
  createdAt: number;
  attempts: number;
  dueAt: number;
}

/** Each key is the run's id followed by the message's id. */
export function outbox({ records }: Storage): Table<OutboxMessage> {
  return new Table(records, 'outbox');
}

/** The message's id is derived from `eventKey`, so queueing the same event twice stores one message. */
export async function queueNotification(
  storage: Storage,
  store: RunStore,
  run: RunItem,
  eventKey: string,
  notification: RunNotification,
): Promise<void> {
  const webhooks = await store.values.readList(run.webhooks);
  const now = storage.clock.now();
  const notice = { ...notification, ...(run.isRehearsal && { isRehearsal: true as const }) };
  for (const [index, webhook] of [...webhooks, ...(run.isInAStack ? [undefined] : [])].entries()) {
    const message = { notice, webhook, profile: run.profile, createdAt: now, attempts: 0, dueAt: now };
    await outbox(storage).put(`${run.id}#msg_${digest(`${run.id} ${eventKey} ${index}`)}`, message, [isNew]);
  }
}
