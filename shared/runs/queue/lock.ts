// Runs that share a lock run one at a time. A queue sets the order, and one conditional write passes the lock on.
import { randomUUID } from 'node:crypto';
import { hasEnded, type RunItem } from '../../contract/stored-run.ts';
import { isHeld } from '../../engine/state/lease.ts';
import { updateQueuedStatus } from '../../engine/state/run-status.ts';
import type { Stores } from '../../engine/state/services.ts';
import { RunStore } from '../../storage/run-store.ts';
import { isNew, ordinal, Table } from '../../storage/table.ts';

/** `process` is the process that will run the run, if that is known. */
interface QueueEntry {
  run: string;
  ticket: string;
  process: string;
}

interface Holder extends QueueEntry {
  /** Changes with every write, so that a takeover fails if the holder has come back meanwhile. */
  turn: string;
}

/** Tickets sort by the time at which they were made, to a tenth of a millisecond. */
export function newTicket({ id, clock }: RunStore): string {
  return `${ordinal(Math.round((performance.timeOrigin + clock.monotonic()) * 10))}#${id}`;
}

export class RunLock {
  readonly #stores: Stores;
  readonly #queue: Table<QueueEntry>;
  readonly #holder: Table<Holder>;

  constructor(stores: Stores, id: string) {
    this.#stores = stores;
    this.#queue = new Table(stores.storage.records, `lock#${id}`);
    this.#holder = new Table(stores.storage.records, `lock#${id}`);
  }

  /** Adds the run to the queue. Repeating this keeps the run's position. */
  async join(run: string, ticket: string): Promise<void> {
    const [key, process] = [`queue#${ticket}`, this.#stores.processes.self];
    // `serve` repeats this at every poll, and a read costs much less than a synced write.
    if ((await this.#queue.get(key))?.process !== process) await this.#queue.put(key, { run, ticket, process });
  }

  /** Passes the lock to the next run if its holder is gone, and returns the id of the run that now holds it. */
  async advance(): Promise<string | undefined> {
    return (await this.#liveHolder())?.run;
  }

  /** Returns whether the run holds the lock, and if so claims it for this process. It also updates the status. */
  async take(store: RunStore): Promise<boolean> {
    const isOurs = await this.#claimFor(store.id);
    await updateQueuedStatus(store, isOurs);
    return isOurs;
  }

  /** A failed condition is retried, because another write on behalf of the same run may have caused it. */
  async #claimFor(run: string): Promise<boolean> {
    for (;;) {
      const holder = await this.#liveHolder();
      if (holder?.run !== run) return false;
      if (await this.#write(holder, { ...holder, process: this.#stores.processes.self })) return true;
    }
  }

  async #liveHolder(): Promise<Holder | undefined> {
    for (;;) {
      const holder = await this.#holder.get('holder');
      if (holder && (await this.#stateOf(holder)) === 'live') return holder;
      const next = await this.#firstInQueue();
      if (!next) return undefined;
      const taken = await this.#write(holder, next);
      if (taken) return taken;
    }
  }

  async #write(before: Holder | undefined, entry: QueueEntry): Promise<Holder | undefined> {
    const holder = { ...entry, turn: randomUUID() };
    const isUnchanged = before ? { field: 'turn', equals: before.turn } : isNew;
    return (await this.#holder.put('holder', holder, [isUnchanged])) ? holder : undefined;
  }

  async #firstInQueue(): Promise<QueueEntry | undefined> {
    for await (const { sort, item } of this.#queue.scan('queue#')) {
      const state = await this.#stateOf(item);
      if (state === 'live') return item;
      if (state === 'ended') await this.#queue.delete(sort);
    }
    return undefined;
  }

  async #stateOf({ run: id, ticket, process }: QueueEntry): Promise<'live' | 'abandoned' | 'ended'> {
    const { storage, processes } = this.#stores;
    const store = new RunStore(storage, id);
    const run = await store.findRun();
    if (!run || hasEnded(run) || run.lock?.ticket !== ticket) return 'ended';
    if (processes.stateOf(process) !== 'dead') return 'live';
    // A run that is waiting for an answer is live even though it has no process.
    const [flow, questions] = await Promise.all([store.findFlow(), store.questions.query()]);
    const isAsking =
      run.status !== 'queued' && questions.some(({ item }) => !item.closed && item.until > storage.clock.now());
    return isAsking || (flow && isHeld(flow, this.#stores)) ? 'live' : 'abandoned';
  }
}

/** Adds the run to its lock's queue. Returns undefined if the run has no lock. */
export async function joinLock(stores: Stores, { id, lock }: RunItem): Promise<RunLock | undefined> {
  if (!lock) return undefined;
  const joined = new RunLock(stores, lock.id);
  await joined.join(id, lock.ticket);
  return joined;
}
