// The `once` keys of a workflow. They outlive its runs and its versions.
import type { Clock } from '../core/clock.ts';
import type { Json } from '../core/json.ts';
import type { Storage } from './ports.ts';
import { digest, isNew, Table } from './table.ts';

export interface OnceEntry {
  key: string;
  /** `unknown` means that a step has started and has not succeeded. */
  state: 'done' | 'unknown';
  runId: string;
  node: string;
  time: string;
  result: Json;
}

/** An item of a run's batch. */
export interface ItemAddress {
  runId: string;
  index: number;
}

/** An entry with what the engine needs to know of whoever has the key. */
export type HeldKey = OnceEntry & Pick<OnceItem, 'owner' | 'isReserved' | 'items'>;

interface OnceItem extends Omit<OnceEntry, 'state' | 'result'> {
  state: OnceEntry['state'] | 'released';
  /** The step or the item that took the key. It begins with the ids of its run and its flow. */
  owner: string;
  /** The step has taken the key, and has neither acted nor finished. If it is cut off now, the key is free. */
  isReserved?: boolean;
  /** The step's result, as JSON. */
  result?: string;
  /** The items that are unknown while this key is: the one that took it, then the last few that met it. */
  items?: ItemAddress[];
}

/** The step that asks for a key. */
export type KeyOwner = Pick<OnceItem, 'owner' | 'runId' | 'node' | 'items'>;

const itemsPerKey = 50;

export class OnceKeys {
  readonly #table: Table<OnceItem>;
  readonly #clock: Clock;

  constructor({ records, clock }: Storage, workflow: string) {
    this.#clock = clock;
    this.#table = new Table(records, `once#${digest(workflow)}`);
  }

  /**
   * Returns undefined if the step now has the key, and otherwise the entry of the step that has it.
   * `isUnderWay` says whether the owner of a reserved key is still running.
   */
  async take(
    key: string,
    step: KeyOwner & Pick<OnceItem, 'isReserved'>,
    isUnderWay: (owner: string) => Promise<boolean>,
  ): Promise<OnceEntry | undefined> {
    const item: OnceItem = { key, ...step, state: 'unknown', time: this.#clock.timestamp() };
    const isFree = { anyOf: [isNew, { field: 'state', equals: 'released' }, { field: 'owner', equals: step.owner }] };
    while (!(await this.#table.put(digest(key), item, [isFree]))) {
      const other = await this.#table.get(digest(key));
      if (!other || other.state === 'released') continue;
      if (!other.isReserved || (await isUnderWay(other.owner))) return entryOf(other);
      await this.#table.update(digest(key), { set: { state: 'released' } }, [
        { field: 'owner', equals: other.owner },
        { field: 'isReserved', equals: true },
      ]);
    }
    return undefined;
  }

  /** Returns the items that depend on the key, or undefined if `owner` does not have it. */
  async settle(
    key: string,
    owner: string,
    state: 'done' | 'released',
    result?: Json,
  ): Promise<ItemAddress[] | undefined> {
    const set = { state, result: JSON.stringify(result), isReserved: undefined };
    // A key that the script has released is not marked as done when the script returns.
    const isOpen = state === 'done' ? [{ field: 'state', equals: 'unknown' }] : [];
    const settled = await this.#table.update(digest(key), { set }, [{ field: 'owner', equals: owner }, ...isOpen]);
    return settled && (settled.items ?? []);
  }

  /** Unlike `find`, this also sees a key that is only reserved. */
  async holderOf(key: string): Promise<HeldKey | undefined> {
    const item = await this.#table.get(digest(key));
    if (!item || item.state === 'released') return undefined;
    return { ...entryOf(item), owner: item.owner, isReserved: item.isReserved, items: item.items };
  }

  /** Notes an item that has met the unknown key, so that settling the key settles the item too. */
  async addItem({ key, owner, items = [] }: HeldKey, item: ItemAddress): Promise<void> {
    if (items.some(({ runId, index }) => runId === item.runId && index === item.index)) return;
    const all = [...items, item];
    const kept = all.length > itemsPerKey ? all.toSpliced(1, 1) : all;
    await this.#table.update(digest(key), { set: { items: kept } }, [{ field: 'owner', equals: owner }]);
  }

  async find(key: string): Promise<OnceEntry | undefined> {
    const item = await this.#table.get(digest(key));
    return item && isTaken(item) ? entryOf(item) : undefined;
  }

  /** Newest first. */
  async list(): Promise<OnceEntry[]> {
    const entries = (await this.#table.query()).flatMap(({ item }) => (isTaken(item) ? [entryOf(item)] : []));
    return entries.sort((a, b) => b.time.localeCompare(a.time));
  }
}

function isTaken({ state, isReserved }: OnceItem): boolean {
  return state !== 'released' && !isReserved;
}

function entryOf({ key, state, runId, node, time, result = 'null' }: OnceItem): OnceEntry {
  return { key, state: state === 'done' ? state : 'unknown', runId, node, time, result: JSON.parse(result) as Json };
}
