import { StepwrightError } from '../core/errors.ts';
import { shortHash } from '../core/hash.ts';
import type { Change, Clause, Item, Query, Records, Row } from './ports.ts';

const format = 1;

export const isNew: Clause = { field: 'format', exists: false };
export const exists: Clause = { field: 'format', exists: true };

/** A condition that lets only one caller write. It also accepts our own value, so a retried write succeeds. */
export function unsetOr(field: string, ours: string): Clause {
  return {
    anyOf: [
      { field, exists: false },
      { field, equals: ours },
    ],
  };
}

/** One partition of the records, with typed items that carry a format version. */
export class Table<T extends object> {
  readonly #records: Records;
  readonly #partition: string;
  readonly #mayLag: boolean;

  constructor(records: Records, partition: string, { mayLag = false } = {}) {
    this.#mayLag = mayLag;
    this.#records = records;
    this.#partition = partition;
  }

  async get(sort: string): Promise<T | undefined> {
    const item = await this.#records.get({ partition: this.#partition, sort });
    return item && this.#open(item);
  }

  async query(query?: Query): Promise<{ sort: string; item: T }[]> {
    const rows = await this.#records.query(this.#partition, query);
    return rows.map(({ sort, item }) => ({ sort, item: this.#open(item) }));
  }

  /** The items whose keys have a prefix, read a page at a time. */
  async *scan(
    prefix: string,
    { descending = false, from = descending ? `${prefix}\u{10FFFF}` : prefix }: Pick<Query, 'descending' | 'from'> = {},
  ): AsyncGenerator<{ sort: string; item: T }> {
    for (let limit = 10, last: string | undefined; ; limit = Math.min(limit * 10, 1000)) {
      const rows = await this.query({ from: last ?? from, descending, limit });
      for (const row of rows) {
        if (!row.sort.startsWith(prefix)) return;
        if (row.sort !== last) yield row;
      }
      if (rows.length < limit) return;
      last = rows.at(-1)?.sort;
    }
  }

  put(sort: string, item: T, when?: Clause[]): Promise<boolean> {
    return this.#records.put({ partition: this.#partition, sort, mayLag: this.#mayLag }, { ...item, format }, when);
  }

  async update(sort: string, { set, add }: Change<T>, when?: Clause[]): Promise<T | undefined> {
    const change = { set: { ...set, format }, add };
    const item = await this.#records.update({ partition: this.#partition, sort }, change, when);
    return item && this.#open(item);
  }

  delete(...sorts: string[]): Promise<void> {
    return this.#records.delete(sorts.map((sort) => ({ partition: this.#partition, sort })));
  }

  async clear(prefix?: string): Promise<void> {
    const limit = 1000;
    for (let full = true; full;) {
      const rows = await this.#records.query(this.#partition, { prefix, limit });
      await this.delete(...rows.map(({ sort }) => sort));
      full = rows.length === limit;
    }
  }

  #open({ format: found, ...item }: Item): T {
    if (found === format) return item as T;
    const message = `A stored record has the format ${String(found)}, which this release cannot read. Upgrade Stepwright.`;
    throw new StepwrightError('FormatError', message);
  }
}

/** Puts items into several tables at once. */
export function putAll(records: Records, rows: Row[]): Promise<void> {
  return records.putAll(rows.map((row) => ({ ...row, item: { ...row.item, format } })));
}

/** Pads a number so that it sorts correctly as a key. */
export function ordinal(number: number): string {
  return String(number).padStart(15, '0');
}

/** Hashes a user's text, of any length, for use in a key. */
export function digest(text: string): string {
  return shortHash(Buffer.from(text, 'utf16le'), 32);
}
