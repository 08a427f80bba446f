// What has become of the items of a run's batches. An item that has not been reached has no record.
import { randomUUID } from 'node:crypto';
import { countsOf, type ItemCounts, type ItemStatus } from '../contract/items.ts';
import type { StoredStep } from '../contract/run.ts';
import type { ItemTally, RunItem, Stored } from '../contract/stored-run.ts';
import { inParallel } from '../core/async.ts';
import type { Json } from '../core/json.ts';
import type { Batch, BatchStore, Row } from './batches.ts';
import type { Records } from './ports.ts';
import { exists, isNew, ordinal, Table } from './table.ts';
import type { Values } from './values.ts';

export interface ItemState {
  status: ItemStatus;
  reason?: string | undefined;
  result?: Stored<Json> | undefined;
  attempts: number;
  /** Written before the first outward call of a node that is not idempotent. It stays until the item is freed. */
  hasActed?: boolean | undefined;
  /** The other run that sent the item. */
  runId?: string | undefined;
  /** The pass over the batch that last gave the item to a lane, and that lane. */
  pass?: string;
  lane?: string;
  /** How many retries the run had when a person freed the item. The next one takes it. */
  freedAfter?: number;
  /** Changes with each write, so that two writers cannot both build on the same state. */
  revision?: string;
}

export interface StoredItem {
  batch: Batch;
  index: number;
  row: Row;
  state: ItemState;
}

export interface WrittenItem {
  state: ItemState;
  was: ItemStatus;
}

/** Returns the fields to change, or undefined to leave the item as it is. */
export type ItemChange = (state: ItemState) => Partial<ItemState> | undefined;

const unreached: ItemState = { status: 'pending', attempts: 0 };

const tallyFields = {
  done: 'itemsDone',
  rejected: 'itemsRejected',
  failed: 'itemsFailed',
  unknown: 'itemsUnknown',
  skipped: 'itemsSkipped',
  rehearsed: 'itemsRehearsed',
} as const;

/** Undefined for a run that has had no batch. */
export function itemCountsOf(run: ItemTally): ItemCounts | undefined {
  if (run.itemsTotal === undefined) return undefined;
  const counted = Object.entries(tallyFields).map(([status, field]) => [status, Math.max(run[field] ?? 0, 0)]);
  return countsOf(run.itemsTotal, Object.fromEntries(counted) as Partial<ItemCounts>);
}

export class ItemStore {
  readonly #states: Table<ItemState>;
  readonly #steps: Table<{ step: Stored<StoredStep> }>;
  readonly #runs: Table<RunItem>;
  readonly #batches: BatchStore;
  readonly #values: Values;
  #last: { index: number; state: ItemState } | undefined;

  constructor(records: Records, runId: string, runs: Table<RunItem>, batches: BatchStore, values: Values) {
    this.#states = new Table(records, `items#${runId}`);
    this.#steps = new Table(records, `item-steps#${runId}`, { mayLag: true });
    this.#runs = runs;
    this.#batches = batches;
    this.#values = values;
  }

  async state(index: number): Promise<ItemState> {
    return this.#see(index, (await this.#states.get(ordinal(index))) ?? unreached);
  }

  /** The item's state as this store last read or wrote it, unless it has turned to another item since. */
  lastSeen(index: number): ItemState | undefined {
    return this.#last?.index === index ? this.#last.state : undefined;
  }

  async find(index: number): Promise<StoredItem | undefined> {
    const batch = (await this.#batches.list()).find(({ first, total }) => index >= first && index < first + total);
    if (!batch) return undefined;
    const row = await this.#batches.row(batch, index);
    return { batch, index, row, state: stateOf(row, await this.state(index)) };
  }

  /** The batch's items from the index `start` on, read a page at a time. */
  async *of(batch: Batch, start = 0): AsyncGenerator<StoredItem> {
    for (let index = Math.max(start, batch.first); index < batch.first + batch.total;) {
      const { from, rows } = await this.#batches.pageAt(batch, index);
      const found = await this.#states.query({ from: ordinal(index), limit: from + rows.length - index });
      const states = new Map(found.map(({ sort, item }) => [Number(sort), item]));
      for (const row of rows.slice(index - from))
        yield { batch, index, row, state: stateOf(row, states.get(index++) ?? unreached) };
    }
  }

  async *all(start = 0): AsyncGenerator<StoredItem> {
    for (const batch of await this.#batches.list()) yield* this.of(batch, start);
  }

  /** Returns the state after the change and, if its status has changed, the run's counts. */
  async change(index: number, change: ItemChange): Promise<{ state: ItemState; counts?: ItemCounts | undefined }> {
    const written = await this.write(index, change);
    return { state: written.state, counts: await this.count(written) };
  }

  /** Like `change`, for a caller that has other writes to make beside `count`. */
  async write(index: number, change: ItemChange): Promise<WrittenItem> {
    const revision = randomUUID();
    // The write is conditional, so its first try can build on a state that may be out of date.
    for (let was: ItemStatus | undefined, guess = this.lastSeen(index); ; guess = undefined) {
      const before = guess ?? (await this.state(index));
      // The write was made already if its reply was lost, and its retry refused.
      if (was !== undefined && before.revision === revision) return { state: before, was };
      was = before.status;
      const set = change(before);
      if (!set && guess) continue;
      if (!set) return { state: before, was };
      const isUnchanged = before.revision ? { field: 'revision', equals: before.revision } : isNew;
      const state = { ...before, ...set, revision };
      if (await this.#states.put(ordinal(index), state, [isUnchanged])) return { state: this.#see(index, state), was };
    }
  }

  /** Returns the run's counts, if the write has changed the item's status. */
  async count({ state, was }: WrittenItem): Promise<ItemCounts | undefined> {
    return state.status === was ? undefined : this.addToCounts({ [was]: -1, [state.status]: 1 });
  }

  /** A crash can leave these running counts off by one, so a run that ends counts again. */
  async addToCounts(counts: Partial<ItemCounts>): Promise<ItemCounts | undefined> {
    return itemCountsOf((await this.#runs.update('run', { add: tallyOf(counts) }, [exists])) ?? {});
  }

  async setCounts(counts: ItemCounts): Promise<void> {
    await this.#runs.update('run', { set: tallyOf(counts) }, [exists]);
  }

  /** `order` sorts the step among those of the item. It is safe to repeat. */
  async addStep(index: number, order: string, step: Stored<StoredStep>): Promise<void> {
    await this.#steps.put(`${ordinal(index)}#${order}`, { step });
  }

  async steps(index: number): Promise<StoredStep[]> {
    const found = await this.#steps.query({ prefix: `${ordinal(index)}#` });
    return inParallel(found, ({ item }) => this.#values.read(item.step));
  }

  async clear(): Promise<void> {
    await Promise.all([this.#states.clear(), this.#steps.clear()]);
  }

  #see(index: number, state: ItemState): ItemState {
    this.#last = { index, state };
    return state;
  }
}

export async function countItems(items: AsyncIterable<StoredItem>): Promise<ItemCounts> {
  const counts = countsOf(0);
  for await (const { state } of items) {
    counts.total++;
    counts[state.status] = (counts[state.status] ?? 0) + 1;
  }
  return counts;
}

function stateOf({ problem }: Row, stored: ItemState): ItemState {
  return problem === undefined ? stored : { status: 'rejected', reason: problem, attempts: 0 };
}

function tallyOf(counts: Partial<ItemCounts>): ItemTally {
  const fields = Object.entries({ ...tallyFields, total: 'itemsTotal' }) as [keyof ItemCounts, keyof ItemTally][];
  return Object.fromEntries(fields.flatMap(([name, field]) => (name in counts ? [[field, counts[name]]] : [])));
}
