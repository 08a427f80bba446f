import { randomUUID } from 'node:crypto';
import { createReadStream, statSync } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import type { Readable } from 'node:stream';
import { errorCode, ignore } from '../../core/errors.ts';
import { storageError } from '../../core/full-disk.ts';
import type { Blobs } from '../ports.ts';

export class FolderBlobs implements Blobs {
  readonly #root: string;

  constructor(root: string) {
    this.#root = root;
  }

  async put(key: string, content: Buffer | { file: string } | Readable): Promise<void> {
    const target = this.#pathOf(key);
    const partial = `${target}.${randomUUID()}.partial`;
    try {
      await fs.mkdir(path.dirname(target), { recursive: true });
      const source = 'file' in content ? createReadStream(content.file, { highWaterMark: 1 << 20 }) : content;
      await fs.writeFile(partial, source, { flush: true });
      await fs.rename(partial, target);
    } catch (error) {
      await fs.rm(partial, { force: true }).catch(ignore);
      // The content's own stream can fail too, and that is no fault of the store.
      throw (error as NodeJS.ErrnoException).syscall ? storageError(error, this.#root) : error;
    }
  }

  async get(key: string): Promise<Readable | undefined> {
    const file = this.#pathOf(key);
    try {
      return (await fs.open(file)).createReadStream({ highWaterMark: 1 << 20 });
    } catch (error) {
      if (errorCode(error) === 'ENOENT') return undefined;
      throw storageError(error, this.#root);
    }
  }

  async sizeOf(key: string): Promise<number | undefined> {
    return statSync(this.#pathOf(key), { throwIfNoEntry: false })?.size;
  }

  copy(from: string, to: string): Promise<void> {
    return this.put(to, { file: this.#pathOf(from) });
  }

  delete(key: string): Promise<void> {
    return fs.rm(this.#pathOf(key), { force: true });
  }

  deleteFolder(folder: string): Promise<void> {
    return fs.rm(this.#pathOf(folder), { force: true, recursive: true });
  }

  #pathOf(key: string): string {
    if (!/^[\w-]+(\/[\w-]+)*$/.test(key)) throw new Error(`"${key}" is not a blob key.`);
    return path.join(this.#root, key);
  }
}
