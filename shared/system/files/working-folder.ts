import { randomBytes, randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import { join, posix } from 'node:path';
import { formatBytes, formatCount, limits } from '../../core/limits.ts';
import type { Entry, FileChange, StoredEntry, StoredFolder, Usage } from '../../storage/files.ts';
import { retryIfReplaced } from '../../storage/values.ts';
import { FileError } from './errors.ts';
import type { FolderName } from './paths.ts';

export type FolderSource = Pick<StoredFolder, 'entry' | 'children' | 'open' | 'usage' | 'recount'>;

interface WorkingEntry extends StoredEntry {
  /** The local copy of the content, once there is one. */
  file?: string | undefined;
}

type NewEntry = Pick<Entry, 'kind' | 'size'> & Partial<Pick<FileChange, 'id' | 'appendedTo'>>;

/** A stored entry that a flow has replaced or removed without having read it. */
export interface Overwrite {
  path: string;
  /** The flows whose writes it held. */
  writers: string[];
}

/** One folder as a step sees it: its source, with local copies of only those files that the step touches. */
export class WorkingFolder {
  readonly #name: FolderName;
  readonly #source: FolderSource;
  readonly #scratch: string;
  readonly #known = new Map<string, WorkingEntry | undefined>();
  readonly #unsaved = new Map<string, FileChange | undefined>();
  /** The contents that the flow has read, in this step or an earlier one. */
  readonly #readBlobs = new Set<string>();
  #unsavedGrowth: Usage = { bytes: 0, entries: 0 };
  #savedUsage: (Usage & { recounted?: boolean }) | undefined;

  constructor(name: FolderName, source: FolderSource, scratch: string) {
    this.#name = name;
    this.#source = source;
    this.#scratch = scratch;
  }

  async entry(path: string): Promise<WorkingEntry | undefined> {
    if (path === '/') return { kind: 'directory', size: 0, modified: 0 };
    if (this.#known.has(path)) return this.#known.get(path);
    const entry = await this.#source.entry(path);
    if (entry) this.#known.set(path, { ...entry });
    return this.#known.get(path);
  }

  async children(directory: string): Promise<Map<string, Entry>> {
    const children = await this.#source.children(directory);
    for (const [path, entry] of this.#unsaved) {
      if (posix.dirname(path) !== directory) continue;
      if (entry) children.set(path, entry);
      else children.delete(path);
    }
    return children;
  }

  isChanged(path: string): boolean {
    return this.#unsaved.has(path);
  }

  async localCopy(path: string): Promise<{ file: string; size: number }> {
    const { file, size, blob } = await this.#fetch(path);
    if (blob) this.#readBlobs.add(blob);
    return { file, size };
  }

  async write(path: string, bytes: Buffer, append: boolean): Promise<void> {
    const kept = append && (await this.entry(path)) ? await this.#fetch(path) : undefined;
    const next: NewEntry = { kind: 'file', size: (kept?.size ?? 0) + bytes.length };
    if (append && this.#unsaved.has(path)) {
      const earlier = this.#unsaved.get(path);
      if (earlier) Object.assign(next, { id: earlier.id, appendedTo: earlier.appendedTo });
    } else if (append) {
      next.appendedTo = { blob: kept?.blob, size: kept?.size ?? 0 };
    }
    await this.#change(path, next, async () => {
      const file = kept?.file ?? this.#newFile();
      await fs.appendFile(file, bytes);
      return file;
    });
  }

  /** `freed` is what the caller is about to remove, so that a rename needs no spare quota. */
  async copyIn(path: string, hostFile: string, freed?: Usage): Promise<void> {
    const { size } = await fs.stat(hostFile);
    const copy = async (): Promise<string> => {
      const file = this.#newFile();
      await fs.copyFile(hostFile, file, fs.constants.COPYFILE_FICLONE);
      return file;
    };
    await this.#change(path, { kind: 'file', size }, copy, freed);
  }

  makeDirectory(path: string): Promise<void> {
    return this.#change(path, { kind: 'directory', size: 0 });
  }

  remove(path: string): Promise<void> {
    return this.#change(path, undefined);
  }

  async saveTo(store: StoredFolder, flow: string): Promise<Overwrite[]> {
    if (this.#unsaved.size === 0) return [];
    const changes = new Map(this.#unsaved);
    const applied = await store.apply(flow, changes);
    this.#markSaved();
    const overwrites: Overwrite[] = [];
    for (const { path, before, after, isMerged } of applied) {
      const { file, appendedTo } = changes.get(path) ?? {};
      // After a merge the local copy is out of date, so the next use fetches the file again.
      this.#known.set(path, after && { ...after, file: isMerged ? undefined : file });
      if (isMerged && file) await fs.rm(file);
      if (before?.blob && !appendedTo && !isMerged && !this.#readBlobs.has(before.blob))
        overwrites.push({ path: this.#name + path, writers: before.writes?.map((write) => write.flow) ?? [] });
    }
    return overwrites;
  }

  /** Drops the local copies, and any change that was not saved. */
  async reset(): Promise<void> {
    const files = [...this.#known.values()].flatMap((entry) => entry?.file ?? []);
    this.#known.clear();
    this.#markSaved();
    for (const file of files) await fs.rm(file, { force: true });
  }

  #fetch(path: string): Promise<WorkingEntry & { file: string }> {
    return retryIfReplaced(async () => {
      const entry = await this.entry(path);
      if (!entry) throw new FileError('ENOENT');
      if (!entry.file) {
        // If another branch has replaced the file, the next try must look it up again.
        this.#known.delete(path);
        const file = this.#newFile();
        await fs.writeFile(file, await this.#source.open(entry));
        entry.file = file;
        this.#known.set(path, entry);
      }
      return { ...entry, file: entry.file };
    });
  }

  #markSaved(): void {
    this.#unsaved.clear();
    this.#unsavedGrowth = { bytes: 0, entries: 0 };
    this.#savedUsage = undefined;
  }

  async #change(
    path: string,
    next: NewEntry | undefined,
    makeContent?: () => Promise<string>,
    freed: Usage = { bytes: 0, entries: 0 },
  ): Promise<void> {
    const old = await this.entry(path);
    const growth = {
      bytes: this.#unsavedGrowth.bytes + (next?.size ?? 0) - (old?.size ?? 0),
      entries: this.#unsavedGrowth.entries + Number(!!next) - Number(!!old),
    };
    if (next) await this.#checkQuota({ bytes: growth.bytes - freed.bytes, entries: growth.entries - freed.entries });
    const file = await makeContent?.();
    if (old?.file && old.file !== file) await fs.rm(old.file);
    const change = next && { id: randomBytes(6).toString('base64url'), ...next, modified: Date.now(), file };
    this.#known.set(path, change && { ...change, blob: change.appendedTo?.blob });
    this.#unsaved.set(path, change);
    this.#unsavedGrowth = growth;
  }

  async #checkQuota(growth: Usage): Promise<void> {
    this.#savedUsage ??= await this.#source.usage();
    const saved = this.#savedUsage;
    const quota = limits.folderBytes[this.#name];
    const isTooLarge = saved.bytes + growth.bytes > quota;
    if (!isTooLarge && saved.entries + growth.entries <= limits.folderEntries) return;
    if (!saved.recounted) {
      this.#savedUsage = { ...(await this.#source.recount()), recounted: true };
      return this.#checkQuota(growth);
    }
    const limit = isTooLarge ? formatBytes(quota) : `${formatCount(limits.folderEntries)} files and directories`;
    throw new FileError('ENOSPC', `${this.#name}/ holds at most ${limit}`);
  }

  #newFile(): string {
    return join(this.#scratch, randomUUID());
  }
}
