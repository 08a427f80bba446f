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

interface OnceItem extends Omit<OnceEntry, 'state' | 'result'> {
  state: OnceEntry['state'] | 'released';
  /** The step that took the key. */
  owner: string;
  /** The step's result, as JSON. */
  result?: string;
}

export class OnceKeys {
  readonly #table: Table<OnceItem>;
  readonly #clock: Clock;

  constructor({ records, clock }: Storage, workflow: string) {
    this.#clock = clock;
    this.#table = new Table(records, `once#${digest(workflow)}`);
  }

  /** Returns undefined if `owner` now holds the key, and otherwise the entry of the step that took it first. */
  async take(key: string, owner: string, by: { runId: string; node: string }): Promise<OnceEntry | undefined> {
    const item: OnceItem = { key, owner, ...by, state: 'unknown', time: this.#clock.timestamp() };
    const isFree = { anyOf: [isNew, { field: 'state', equals: 'released' }, { field: 'owner', equals: owner }] };
    if (await this.#table.put(digest(key), item, [isFree])) return undefined;
    return (await this.find(key)) ?? this.take(key, owner, by);
  }

  async settle(key: string, owner: string, state: 'done' | 'released', result?: Json): Promise<void> {
    const clauses = [
      { field: 'owner', equals: owner },
      { field: 'state', equals: 'unknown' },
    ];
    await this.#table.update(digest(key), { set: { state, result: JSON.stringify(result) } }, clauses);
  }

  async find(key: string): Promise<OnceEntry | undefined> {
    return entryOf(await this.#table.get(digest(key)));
  }

  /** Newest first. */
  async list(): Promise<OnceEntry[]> {
    const entries = (await this.#table.query()).flatMap(({ item }) => entryOf(item) ?? []);
    return entries.sort((a, b) => b.time.localeCompare(a.time));
  }

  forget(key: string): Promise<void> {
    return this.#table.delete(digest(key));
  }
}

function entryOf(item: OnceItem | undefined): OnceEntry | undefined {
  if (!item || item.state === 'released') return undefined;
  const { key, state, runId, node, time, result = 'null' } = item;
  return { key, state, runId, node, time, result: JSON.parse(result) as Json };
}
