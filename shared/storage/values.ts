import { randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { gunzipSync, gzipSync } from 'node:zlib';
import type { Stored } from '../contract/stored-run.ts';
import { StepwrightError } from '../core/errors.ts';
import { KB } from '../core/limits.ts';
import type { Storage } from './ports.ts';
import { Table } from './table.ts';

/** Up to this size, storing a value inside its item is cheaper than a separate write before the commit. */
export const inlineBytes = 2 * KB;
const blobBytes = 100 * KB;
const chunkBytes = 192 * KB;
/** One partition of DynamoDB takes only 1 MB of writes a second. */
const partitions = 8;

/** A newer commit has replaced the value. Read the item that points at it again. */
export class MissingValueError extends StepwrightError {
  constructor() {
    super('MissingValueError', 'A stored value is missing. The run may have been deleted.');
  }
}

/** Retries `read` if a writer replaced a value between the read of an item and the read of that value. */
export async function retryIfReplaced<T>(read: () => Promise<T>, triesLeft = 20): Promise<T> {
  try {
    return await read();
  } catch (error) {
    if (error instanceof MissingValueError && triesLeft > 1) return retryIfReplaced(read, triesLeft - 1);
    throw error;
  }
}

/** Returns undefined for a value that is stored inside its item. */
export function idOf(stored: Stored<unknown>): string | undefined {
  return 'record' in stored ? stored.record : 'blob' in stored ? stored.blob : undefined;
}

/** Returns a reference to another flow's value, which `discard` leaves alone. */
export function borrow<S extends { borrowed?: true }>(stored: S | undefined): S | undefined {
  return stored && { ...stored, borrowed: true };
}

/** A run's immutable values. A value is written first, and takes effect when a commit points at it. */
export class Values {
  readonly #storage: Storage;
  readonly #partition: string;
  readonly #folder: string;

  /** Each `group` of values can be cleared separately. */
  constructor(storage: Storage, runId: string, group = 'values') {
    this.#storage = storage;
    this.#partition = `${group}#${runId}`;
    this.#folder = `runs/${runId}/${group}`;
  }

  /** A large value is stored as a blob, unless `inRecords` is set. */
  async write<T>(value: T, { inRecords = false } = {}): Promise<Stored<T>> {
    const json = JSON.stringify(value);
    const bytes = Buffer.byteLength(json);
    if (bytes <= inlineBytes) return { json };
    const id = randomUUID();
    const gzip = gzipSync(json, { level: 1 });
    if (bytes > blobBytes && !inRecords) {
      await this.#storage.blobs.put(`${this.#folder}/${id}`, gzip);
      return { blob: id };
    }
    const stored = { record: id, chunks: Math.ceil(gzip.length / chunkBytes) };
    await this.#eachChunk(stored, (table, sort, index) =>
      table.put(sort, { gzip: gzip.toString('base64', index * chunkBytes, (index + 1) * chunkBytes) }),
    );
    return stored;
  }

  async read<T>(stored: Stored<T>): Promise<T> {
    if ('json' in stored) return JSON.parse(stored.json) as T;
    const gzip = 'record' in stored ? await this.#readChunks(stored) : await this.#readBlob(stored.blob);
    return JSON.parse(gunzipSync(gzip).toString()) as T;
  }

  /** An empty list is stored as nothing. */
  async writeList<T>(list: T[]): Promise<Stored<T[]> | undefined> {
    return list.length > 0 ? this.write(list) : undefined;
  }

  async readList<T>(stored: Stored<T[]> | undefined): Promise<T[]> {
    return stored ? this.read(stored) : [];
  }

  async discard(stored: Stored<unknown> | undefined): Promise<void> {
    if (!stored || stored.borrowed || 'json' in stored) return;
    if ('record' in stored) await this.#eachChunk(stored, (table, sort) => table.delete(sort));
    else await this.#storage.blobs.delete(`${this.#folder}/${stored.blob}`);
  }

  async clear(): Promise<void> {
    const tables = Array.from({ length: partitions }, (_, index) => this.#tableOf(index));
    await Promise.all([...tables.map((table) => table.clear()), this.#storage.blobs.deleteFolder(this.#folder)]);
  }

  #tableOf(chunk: number): Table<{ gzip: string }> {
    return new Table(this.#storage.records, `${this.#partition}#${chunk % partitions}`);
  }

  #eachChunk<R>(
    { record, chunks }: { record: string; chunks: number },
    work: (table: Table<{ gzip: string }>, sort: string, index: number) => Promise<R>,
  ): Promise<R[]> {
    return Promise.all(
      Array.from({ length: chunks }, (_, index) => work(this.#tableOf(index), `${record}#${index}`, index)),
    );
  }

  async #readChunks(stored: { record: string; chunks: number }): Promise<Buffer> {
    const chunks = await this.#eachChunk(stored, async (table, sort) => {
      const item = await table.get(sort);
      if (!item) throw new MissingValueError();
      return Buffer.from(item.gzip, 'base64');
    });
    return Buffer.concat(chunks);
  }

  async #readBlob(id: string): Promise<Buffer> {
    const stream = await this.#storage.blobs.get(`${this.#folder}/${id}`);
    if (!stream) throw new MissingValueError();
    return buffer(stream);
  }
}
