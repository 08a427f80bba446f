// Files that callers have uploaded for a run that has not started yet.
import { randomUUID } from 'node:crypto';
import { InputError } from '../core/errors.ts';
import { formatCount, limits } from '../core/limits.ts';
import type { Upload } from './files.ts';
import type { Storage } from './ports.ts';
import { ordinal, Table } from './table.ts';

export class PendingUploads {
  readonly #table: Table<{ name: string; size: number; keyId?: string | undefined }>;
  readonly #storage: Storage;

  constructor(storage: Storage) {
    this.#table = new Table(storage.records, 'incoming');
    this.#storage = storage;
  }

  /** The id begins with the time, so that a range query finds expired uploads. */
  async reserve(name: string, size: number, keyId?: string): Promise<{ id: string; blobKey: string }> {
    const id = `${ordinal(this.#storage.clock.now())}-${randomUUID()}`;
    await this.#table.put(id, { name, size, keyId });
    return { id, blobKey: blobKeyOf(id) };
  }

  /** With `keyId`, only an upload that this API key has made is found. */
  async find(id: string, keyId?: string): Promise<Upload> {
    const item = /^\d{15}-[\da-f-]{36}$/.test(id) && id > this.#oldestId() ? await this.#table.get(id) : undefined;
    if (!item || (keyId !== undefined && item.keyId !== keyId))
      throw new InputError('There is no such upload. Uploads expire after 24 hours. Create one with POST /v1/uploads.');
    const size = await this.#storage.blobs.sizeOf(blobKeyOf(id));
    if (size !== item.size) {
      const found =
        size === undefined ? 'has not arrived' : `has ${formatCount(size)} bytes, not ${formatCount(item.size)}`;
      throw new InputError(`The file ${item.name} ${found}. PUT it to the upload's url first.`);
    }
    return {
      name: item.name,
      size,
      modified: Number.parseInt(id),
      copyTo: (key) => this.#storage.blobs.copy(blobKeyOf(id), key),
    };
  }

  async deleteExpired(): Promise<void> {
    for (const { sort: id } of await this.#table.query({ from: this.#oldestId(), descending: true, limit: 1000 })) {
      await this.#storage.blobs.delete(blobKeyOf(id));
      await this.#table.delete(id);
    }
  }

  #oldestId(): string {
    return ordinal(this.#storage.clock.now() - limits.keptUploadMs);
  }
}

function blobKeyOf(id: string): string {
  return `incoming/${id}`;
}
