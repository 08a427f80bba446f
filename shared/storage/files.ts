import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import type { Readable } from 'node:stream';
import { inParallel } from '../core/async.ts';
import type { Blobs, Storage } from './ports.ts';
import { digest, Table, unsetOr } from './table.ts';
import { MissingValueError } from './values.ts';

export const runFolders = ['uploads', 'workspace', 'downloads'] as const;
export type RunFolder = (typeof runFolders)[number];

export interface Entry {
  kind: 'file' | 'directory';
  size: number;
  modified: number;
}

export interface StoredEntry extends Entry {
  blob?: string | undefined;
}

export interface Usage {
  bytes: number;
  entries: number;
}

/** A file to copy into a run's `uploads/`, from a local file or from S3. */
export interface Upload {
  name: string;
  size: number;
  modified: number;
  copyTo(blobKey: string): Promise<void>;
}

const usageKey = 'usage';

/**
 * One of a run's folders: an index in the records, and a blob with a random name for each content.
 * Paths start with a slash. The index key doubles the last one, so a prefix finds a directory's own children.
 */
export class StoredFolder {
  readonly #index: Table<StoredEntry>;
  readonly #counter: Table<Usage>;
  readonly #claims: Table<{ claimant: string }>;
  readonly #blobs: Blobs;
  readonly #blobFolder: string;

  constructor({ records, blobs }: Storage, runId: string, folder: RunFolder) {
    this.#index = new Table(records, `${folder}#${runId}`);
    this.#counter = new Table(records, `${folder}#${runId}`);
    this.#claims = new Table(records, `${folder}#${runId}`);
    this.#blobs = blobs;
    this.#blobFolder = `runs/${runId}/${folder}`;
  }

  entry(path: string): Promise<StoredEntry | undefined> {
    return this.#index.get(indexKeyOf(path));
  }

  children(directory: string): Promise<Map<string, StoredEntry>> {
    return this.#list(childPrefix(directory));
  }

  everything(): Promise<Map<string, StoredEntry>> {
    return this.#list('/');
  }

  blobKeyOf({ blob }: StoredEntry): string {
    return `${this.#blobFolder}/${blob}`;
  }

  /** Fills an empty folder. Concurrent calls with the same files are safe. */
  async stage(uploads: Upload[]): Promise<void> {
    await inParallel(uploads, async (upload) => {
      const { name, size, modified } = upload;
      const entry: StoredEntry = { kind: 'file', size, modified, blob: digest(name) };
      await upload.copyTo(this.blobKeyOf(entry));
      await this.#index.put(childPrefix('/') + name, entry);
    });
  }

  async open(entry: StoredEntry): Promise<Readable> {
    const content = entry.blob && (await this.#blobs.get(this.blobKeyOf(entry)));
    if (!content) throw new MissingValueError();
    return content;
  }

  /** Stores the changes by path. `file` is the local file with the new content, and undefined deletes the path. */
  async apply(changes: Map<string, (Entry & { file?: string | undefined }) | undefined>): Promise<void> {
    const growth: Usage = { bytes: 0, entries: 0 };
    const store = async (path: string): Promise<void> => {
      const [key, change] = [indexKeyOf(path), changes.get(path)];
      const old = await this.#index.get(key);
      if (change) {
        const { kind, size, modified, file } = change;
        const blob = file && randomUUID();
        if (file) await this.#blobs.put(`${this.#blobFolder}/${blob}`, { file });
        await this.#index.put(key, { kind, size, modified, blob });
      } else if (old) {
        await this.#index.delete(key);
      }
      if (old?.blob) await this.#blobs.delete(`${this.#blobFolder}/${old.blob}`);
      growth.bytes += (change?.size ?? 0) - (old?.size ?? 0);
      growth.entries += Number(!!change) - Number(!!old);
    };
    // With this order, a crash never leaves a file without its directory, and never loses a renamed file.
    const paths = Object.groupBy(changes.keys(), (path) => changes.get(path)?.kind ?? 'removed');
    await inParallel(paths.directory ?? [], store, 1);
    await inParallel(paths.file ?? [], store);
    await inParallel(paths.removed ?? [], store);
    if (growth.bytes || growth.entries) await this.#counter.update(usageKey, { add: growth });
  }

  /** Reserves a file name among concurrent branches. Returns false if it is already reserved. */
  claim(path: string): Promise<boolean> {
    const claimant = randomUUID();
    return this.#claims.put(`claim${path}`, { claimant }, [unsetOr('claimant', claimant)]);
  }

  /** Reads a counter that a crash can leave wrong, so call `recount` before rejecting a write. */
  async usage(): Promise<Usage> {
    return (await this.#counter.get(usageKey)) ?? { bytes: 0, entries: 0 };
  }

  async recount(): Promise<Usage> {
    const entries = [...(await this.everything()).values()];
    const usage = { bytes: entries.reduce((sum, { size }) => sum + size, 0), entries: entries.length };
    await this.#counter.put(usageKey, usage);
    return usage;
  }

  async clear(): Promise<void> {
    await this.#index.clear();
    await this.#blobs.deleteFolder(this.#blobFolder);
  }

  async #list(prefix: string): Promise<Map<string, StoredEntry>> {
    const rows = await this.#index.query({ prefix });
    return new Map(rows.map(({ sort, item }) => [sort.replace('//', '/'), item]));
  }
}

function indexKeyOf(path: string): string {
  return childPrefix(posix.dirname(path)) + posix.basename(path);
}

function childPrefix(directory: string): string {
  return directory === '/' ? '//' : `${directory}//`;
}
