import type { Stored } from '../contract/stored-run.ts';
import { LimitError } from '../core/errors.ts';
import { jsonBytes } from '../core/json.ts';
import { formatCount, limits } from '../core/limits.ts';
import type { Storage } from './ports.ts';
import { digest, Table } from './table.ts';
import { retryIfReplaced, Values } from './values.ts';

export type SessionValue = string | number | boolean | null;

interface KeyItem {
  /** An entry with no value hides the value that the caller gave for that key. */
  entry: Stored<{ key: string; value?: SessionValue | undefined }>;
  /** How many bytes this entry adds to the size of the caller's values. */
  growth: number;
}

const keyPrefix = 'key#';

/** The `system/session` store that a run's flows share: the caller's values, overlaid by one item per written key. */
export class Session {
  readonly #keys: Table<KeyItem>;
  readonly #counter: Table<{ growth: number }>;
  readonly #values: Values;
  readonly #given: Map<string, SessionValue>;

  constructor(storage: Storage, runId: string, given: Record<string, SessionValue> = {}) {
    this.#keys = new Table(storage.records, `session#${runId}`);
    this.#counter = new Table(storage.records, `session#${runId}`);
    this.#values = new Values(storage, runId, 'session-values');
    this.#given = new Map(Object.entries(given));
  }

  get(key: string): Promise<SessionValue | undefined> {
    return retryIfReplaced(async () => {
      const item = await this.#keys.get(keyPrefix + digest(key));
      return item ? (await this.#values.read(item.entry)).value : this.#given.get(key);
    });
  }

  all(): Promise<Record<string, SessionValue>> {
    return retryIfReplaced(async () => {
      const all = new Map(this.#given);
      for (const { item } of await this.#keys.query({ prefix: keyPrefix })) {
        const { key, value } = await this.#values.read(item.entry);
        if (value === undefined) all.delete(key);
        else all.set(key, value);
      }
      return Object.fromEntries(all);
    });
  }

  /** Undefined removes the key. */
  async set(key: string, value: SessionValue | undefined): Promise<void> {
    const sort = keyPrefix + digest(key);
    const [old, counter] = await Promise.all([this.#keys.get(sort), this.#counter.get('size')]);
    const growth = bytesOf(key, value) - bytesOf(key, this.#given.get(key));
    const change = growth - (old?.growth ?? 0);
    if (change > 0 && this.#sizeWith((counter?.growth ?? 0) + change) > limits.sessionBytes)
      await this.#checkSize(sort, growth);
    // The counter goes first, so a crash leaves it too high, which a recount fixes. `wipe` also relies on it.
    await this.#counter.update('size', { add: { growth: change } });
    if (value === undefined && !this.#given.has(key)) await this.#keys.delete(sort);
    else await this.#keys.put(sort, { entry: await this.#values.write({ key, value }, { inRecords: true }), growth });
    await this.#values.discard(old?.entry);
  }

  /** The bytes of the session's JSON. */
  async size(): Promise<number> {
    return this.#sizeWith(growthOf(await this.#keys.query({ prefix: keyPrefix })));
  }

  /** Removes what scripts have written, and keeps the caller's values. */
  async clear(): Promise<void> {
    const rows = await this.#keys.query({ prefix: keyPrefix });
    await this.#keys.delete(...rows.map(({ sort }) => sort));
    await this.#counter.update('size', { add: { growth: -growthOf(rows) } });
    for (const { item } of rows) await this.#values.discard(item.entry);
  }

  /** Deletes everything that is stored. No flow may be running. */
  async wipe(): Promise<void> {
    if (!(await this.#counter.get('size'))) return;
    await Promise.all([this.#values.clear(), this.#keys.clear(keyPrefix)]);
    await this.#counter.delete('size');
  }

  /** Concurrent writes and crashes can leave the counter wrong, so this recounts before it rejects a write. */
  async #checkSize(sort: string, growth: number): Promise<void> {
    const rows = await this.#keys.query({ prefix: keyPrefix });
    await this.#counter.put('size', { growth: growthOf(rows) });
    const bytes = this.#sizeWith(growthOf(rows.filter((row) => row.sort !== sort)) + growth);
    if (bytes <= limits.sessionBytes) return;
    const sizes = `${formatCount(bytes)} bytes of JSON, over the limit of ${formatCount(limits.sessionBytes)}`;
    throw new LimitError(`The session would take ${sizes}. Keep large data in a file in workspace/.`);
  }

  #sizeWith(growth: number): number {
    return Math.max(jsonBytes(Object.fromEntries(this.#given)) + growth, '{}'.length);
  }
}

function bytesOf(key: string, value: SessionValue | undefined): number {
  return value === undefined ? 0 : jsonBytes(key) + jsonBytes(value) + ':,'.length;
}

function growthOf(rows: { item: KeyItem }[]): number {
  return rows.reduce((sum, { item }) => sum + item.growth, 0);
}
