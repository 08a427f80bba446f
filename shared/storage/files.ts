import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { posix } from 'node:path';
import { Readable } from 'node:stream';
import { backOff, inParallel } from '../core/async.ts';
import { limits } from '../core/limits.ts';
import type { Blobs, Storage } from './ports.ts';
import { digest, Table, unsetOr } from './table.ts';
import { MissingValueError, retryIfReplaced } from './values.ts';

export const runFolders = ['uploads', 'workspace', 'downloads'] as const;
export type RunFolder = (typeof runFolders)[number];

export interface Entry {
  kind: 'file' | 'directory';
  size: number;
  modified: number;
}

export interface StoredEntry extends Entry {
  blob?: string | undefined;
  /** The last write of each flow that has a part in the content, oldest first. Only the newest few are kept. */
  writes?: Write[];
}

/** `size` is that of the writer's local file, so that a save that is repeated adds no byte twice. */
interface Write {
  flow: string;
  id: string;
  size: number;
}

export interface FileChange extends Entry {
  /** Stays the same while a flow only adds to a change that it has not saved. */
  id: string;
  /** The local file with the new content. */
  file?: string | undefined;
  /** Set if the flow has only appended: `file` began as a copy of `blob`, with `size` bytes. */
  appendedTo?: { blob: string | undefined; size: number } | undefined;
}

export interface AppliedChange {
  path: string;
  before: StoredEntry | undefined;
  after: StoredEntry | undefined;
  /** The change was added to content that another flow had stored meanwhile, which the local file lacks. */
  isMerged: boolean;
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

  /** Stores a flow's changes by path. Undefined deletes the path. */
  async apply(flow: string, changes: Map<string, FileChange | undefined>): Promise<AppliedChange[]> {
    const store = async (path: string): Promise<AppliedChange> => {
      const change = changes.get(path);
      const applied = await (change ? this.#write(path, change, flow) : this.#remove(path));
      await this.#discard(applied.before);
      return applied;
    };
    // With this order, a crash never leaves a file without its directory, and never loses a renamed file.
    const paths = Object.groupBy(changes.keys(), (path) => changes.get(path)?.kind ?? 'removed');
    const applied = [
      ...(await inParallel(paths.directory ?? [], store, 1)),
      ...(await inParallel(paths.file ?? [], store)),
      ...(await inParallel(paths.removed ?? [], store)),
    ];
    const growth: Usage = { bytes: 0, entries: 0 };
    for (const { before, after } of applied) {
      growth.bytes += (after?.size ?? 0) - (before?.size ?? 0);
      growth.entries += Number(!!after) - Number(!!before);
    }
    if (growth.bytes || growth.entries) await this.#counter.update(usageKey, { add: growth });
    return applied;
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

  /** The index changes only if it still names the content that the write built on. Otherwise it starts again. */
  async #write(path: string, change: FileChange, flow: string): Promise<AppliedChange> {
    const key = indexKeyOf(path);
    for (let tries = 0; ; await backOff(tries++)) {
      const applied = await retryIfReplaced(() => this.#upload(path, change, flow));
      const { before, after } = applied;
      const isUnchanged = before?.blob ? { field: 'blob', equals: before.blob } : { field: 'blob', exists: false };
      const isStored =
        (await this.#index.put(key, after, [isUnchanged])) ||
        // If the reply to a write was lost, its retry is refused, though the write was made.
        savedBytesOf(change, await this.#index.get(key)) === change.size;
      if (isStored) return applied;
      await this.#discard(after);
    }
  }

  /** Stores the content that the change makes of the current one, and leaves the index alone. */
  async #upload(path: string, change: FileChange, flow: string): Promise<AppliedChange & { after: StoredEntry }> {
    const before = await this.entry(path);
    const { kind, size, modified, id, file, appendedTo } = change;
    if (!file) return { path, before, after: { kind, size, modified }, isMerged: false };
    const start = savedBytesOf(change, before) ?? appendedTo?.size;
    const kept = start !== undefined && before?.kind === 'file' ? before : undefined;
    const isMerged = start !== undefined && kept?.blob !== appendedTo?.blob;
    const others = kept?.writes?.filter((write) => write.flow !== flow) ?? [];
    const after: StoredEntry = {
      kind,
      size: isMerged ? (kept?.size ?? 0) + size - start : size,
      modified,
      blob: randomUUID(),
      writes: [...others.slice(-limits.branchesAtOnce), { flow, id, size }],
    };
    const content = isMerged ? joined(kept && (await this.open(kept)), file, start) : { file };
    await this.#blobs.put(this.blobKeyOf(after), content);
    return { path, before, after, isMerged };
  }

  async #remove(path: string): Promise<AppliedChange> {
    const before = await this.entry(path);
    if (before) await this.#index.delete(indexKeyOf(path));
    return { path, before, after: undefined, isMerged: false };
  }

  async #discard(entry: StoredEntry | undefined): Promise<void> {
    if (entry?.blob) await this.#blobs.delete(this.blobKeyOf(entry));
  }

  async #list(prefix: string): Promise<Map<string, StoredEntry>> {
    const rows = await this.#index.query({ prefix });
    return new Map(rows.map(({ sort, item }) => [sort.replace('//', '/'), item]));
  }
}

/** How much of the change's local file an earlier try has stored in `entry`, if one has. */
function savedBytesOf({ id }: FileChange, entry: StoredEntry | undefined): number | undefined {
  return entry?.writes?.find((write) => write.id === id)?.size;
}

/** `head`, followed by the file's bytes from `start` on. */
function joined(head: Readable | undefined, file: string, start: number): Readable {
  async function* chunks(): AsyncGenerator<Buffer> {
    if (head) yield* head;
    yield* createReadStream(file, { start });
  }
  return Readable.from(chunks(), { objectMode: false });
}

function indexKeyOf(path: string): string {
  return childPrefix(posix.dirname(path)) + posix.basename(path);
}

function childPrefix(directory: string): string {
  return directory === '/' ? '//' : `${directory}//`;
}
