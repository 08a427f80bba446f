import { randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { gunzipSync, gzipSync } from 'node:zlib';
import { StepwrightError } from '../core/errors.ts';
import { KB } from '../core/limits.ts';
import type { Blobs, Storage } from './ports.ts';
import { Table } from './table.ts';

/** Stands for a JSON value of any size inside an item that must stay small. */
export type Stored<T> = ({ json: string } | { record: string } | { blob: string }) & { _holds?: T };

const inlineBytes = 400;
const recordBytes = 100 * KB;

/** A newer commit has replaced the value. Read the item that points at it again. */
export class MissingValueError extends StepwrightError {
  constructor() {
    super('MissingValueError', 'A stored value is missing. The run may have been deleted.');
  }
}

/** A run's immutable values. One is written first, and becomes real when a commit points at it. */
export class Values {
  readonly #table: Table<{ gzip: string }>;
  readonly #blobs: Blobs;
  readonly #folder: string;

  constructor({ records, blobs }: Storage, runId: string) {
    this.#table = new Table(records, `values#${runId}`);
    this.#blobs = blobs;
    this.#folder = `runs/${runId}/values`;
  }

  async write<T>(value: T): Promise<Stored<T>> {
    const json = JSON.stringify(value);
    const bytes = Buffer.byteLength(json);
    if (bytes <= inlineBytes) return { json };
    const id = randomUUID();
    const gzip = gzipSync(json, { level: 1 });
    if (bytes <= recordBytes) {
      await this.#table.put(id, { gzip: gzip.toString('base64') });
      return { record: id };
    }
    await this.#blobs.put(`${this.#folder}/${id}`, gzip);
    return { blob: id };
  }

  async read<T>(stored: Stored<T>): Promise<T> {
    if ('json' in stored) return JSON.parse(stored.json) as T;
    const gzip = 'record' in stored ? await this.#readRecord(stored.record) : await this.#readBlob(stored.blob);
    if (!gzip) throw new MissingValueError();
    return JSON.parse(gunzipSync(gzip).toString()) as T;
  }

  async discard(stored: Stored<unknown> | undefined): Promise<void> {
    if (!stored || 'json' in stored) return;
    await ('record' in stored
      ? this.#table.delete(stored.record)
      : this.#blobs.delete(`${this.#folder}/${stored.blob}`));
  }

  async clear(): Promise<void> {
    await Promise.all([this.#table.clear(), this.#blobs.deleteFolder(this.#folder)]);
  }

  async #readRecord(id: string): Promise<Buffer | undefined> {
    const item = await this.#table.get(id);
    return item && Buffer.from(item.gzip, 'base64');
  }

  async #readBlob(id: string): Promise<Buffer | undefined> {
    const stream = await this.#blobs.get(`${this.#folder}/${id}`);
    return stream && buffer(stream);
  }
}
