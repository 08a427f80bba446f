// A run's batches and their rows. Rows never change, so they are stored in pages. What became of them is in items.ts.
import type { Stored } from '../contract/stored-run.ts';
import { inParallel } from '../core/async.ts';
import type { Json } from '../core/json.ts';
import type { Records } from './ports.ts';
import { isNew, ordinal, Table } from './table.ts';
import { MissingValueError, type Values } from './values.ts';

export interface Row {
  line: number;
  /** The input's cells, one for each of the batch's headings. */
  cells: Json[];
  /** The variable `item`. */
  value: Json;
  key: string | null;
  /** Why the row is rejected without being tried. */
  problem?: string | undefined;
}

/** How the input was written. The results are written in the same way. */
export interface Layout {
  format: 'csv' | 'tsv' | 'xlsx';
  separator?: string | undefined;
  header: string[];
}

export interface BatchSource {
  node: string;
  /** The branches that lead to the flow that runs the batch. Empty in the root flow. */
  place: string;
  /** A digest of the input, by which a node that is reached again finds its batch. */
  digest: string;
  /** The rows come from the run that this one retries, and no node has taken them up yet. */
  isCarried?: boolean | undefined;
}

export interface Batch extends BatchSource {
  /** Its place among the run's batches, from 0. */
  number: number;
  /** The index of its first item, and how many it has. */
  first: number;
  total: number;
  /** Written last. A batch without it has not been stored whole. */
  layout?: Stored<Layout>;
  /** How many items in a row have gone wrong, in all lanes together, and the last of them. */
  failing?: number;
  lastFailed?: number;
}

export type StoredBatch = Batch & Required<Pick<Batch, 'layout'>>;

const pageSize = 200;

export class BatchStore {
  readonly #batches: Table<Batch>;
  readonly #pages: Table<{ rows: Stored<Row[]> }>;
  readonly #values: Values;
  #lastPage: { from: number; rows: Row[] } | undefined;

  constructor(records: Records, runId: string, values: Values) {
    this.#batches = new Table(records, `batches#${runId}`);
    this.#pages = new Table(records, `rows#${runId}`);
    this.#values = values;
  }

  /** In the order of their items. */
  async list(): Promise<StoredBatch[]> {
    return (await this.#all()).filter(isStored);
  }

  async get(number: number): Promise<StoredBatch> {
    const batch = await this.#batches.get(ordinal(number));
    if (!batch || !isStored(batch)) throw new MissingValueError();
    return batch;
  }

  /** Completes a batch from the same source that a crash has left unfinished, so it is safe to repeat. */
  async add(source: BatchSource, layout: Layout, rows: Row[]): Promise<StoredBatch> {
    const { number, first } = await this.#reserve(source, rows.length);
    const offsets = Array.from({ length: Math.ceil(rows.length / pageSize) }, (_, page) => page * pageSize);
    await inParallel(offsets, async (offset) => {
      const page = await this.#values.write(rows.slice(offset, offset + pageSize));
      await this.#pages.put(ordinal(first + offset), { rows: page });
    });
    await this.update(number, { layout: await this.#values.write(layout) });
    return this.get(number);
  }

  async update(number: number, set: Partial<Batch>): Promise<void> {
    await this.#batches.update(ordinal(number), { set });
  }

  /** Counts one more item that has gone wrong, and returns how many have in a row. */
  async addFailing(number: number, index: number): Promise<number> {
    const batch = await this.#batches.update(ordinal(number), { set: { lastFailed: index }, add: { failing: 1 } });
    return batch?.failing ?? 1;
  }

  async row(batch: Batch, index: number): Promise<Row> {
    const { from, rows } = await this.pageAt(batch, index);
    const row = rows[index - from];
    if (!row) throw new MissingValueError();
    return row;
  }

  /** The page that holds the item with this index. `from` is the index of its first row. */
  async pageAt({ first }: Batch, index: number): Promise<{ from: number; rows: Row[] }> {
    const from = index - ((index - first) % pageSize);
    if (this.#lastPage?.from === from) return this.#lastPage;
    const page = await this.#pages.get(ordinal(from));
    if (!page) throw new MissingValueError();
    return (this.#lastPage = { from, rows: await this.#values.read(page.rows) });
  }

  async clear(): Promise<void> {
    await this.#pages.clear();
    await this.#batches.clear();
  }

  async #all(): Promise<Batch[]> {
    return (await this.#batches.query()).map(({ item }) => item);
  }

  /** Branches may add batches at the same time, and each needs indexes of its own. */
  async #reserve(source: BatchSource, total: number): Promise<Batch> {
    for (;;) {
      const all = await this.#all();
      const { node, place, digest } = source;
      const begun = all.find(
        (batch) => batch.node === node && batch.place === place && batch.digest === digest && batch.total === total,
      );
      if (begun) return begun;
      const last = all.at(-1);
      const batch = { ...source, number: all.length, first: last ? last.first + last.total : 0, total };
      if (await this.#batches.put(ordinal(batch.number), batch, [isNew])) return batch;
    }
  }
}

function isStored(batch: Batch): batch is StoredBatch {
  return batch.layout !== undefined;
}
