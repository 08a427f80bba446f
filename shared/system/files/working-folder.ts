import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import { join, posix } from 'node:path';
import { formatBytes, formatCount, limits } from '../../core/limits.ts';
import type { Entry, StoredEntry, StoredFolder, Usage } from '../../storage/files.ts';
import { retryIfReplaced } from '../../storage/values.ts';
import { FileError } from './errors.ts';
import type { FolderName } from './paths.ts';

export type FolderSource = Pick<StoredFolder, 'entry' | 'children' | 'open' | 'usage' | 'recount'>;

interface WorkingEntry extends StoredEntry {
  /** The local copy of the content, once there is one. */
  file?: string | undefined;
}

/** One folder as a step sees it: its source, with local copies of only those files that the step touches. */
export class WorkingFolder {
  readonly #name: FolderName;
  readonly #source: FolderSource;
  readonly #scratch: string;
  readonly #known = new Map<string, WorkingEntry | undefined>();
  readonly #unsaved = new Set<string>();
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
    for (const path of this.#unsaved) {
      if (posix.dirname(path) !== directory) continue;
      const entry = this.#known.get(path);
      if (entry) children.set(path, entry);
      else children.delete(path);
    }
    return children;
  }

  isChanged(path: string): boolean {
    return this.#unsaved.has(path);
  }

  localCopy(path: string): Promise<{ file: string; size: number }> {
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
      return { file: entry.file, size: entry.size };
    });
  }

  async write(path: string, bytes: Buffer, append: boolean): Promise<void> {
    const kept = append && (await this.entry(path)) ? await this.localCopy(path) : undefined;
    await this.#change(path, { kind: 'file', size: (kept?.size ?? 0) + bytes.length }, async () => {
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

  async saveTo(store: StoredFolder): Promise<void> {
    if (this.#unsaved.size === 0) return;
    await store.apply(new Map([...this.#unsaved].map((path) => [path, this.#known.get(path)])));
    this.#markSaved();
  }

  /** Drops the local copies, and any change that was not saved. */
  async reset(): Promise<void> {
    const files = [...this.#known.values()].flatMap((entry) => entry?.file ?? []);
    this.#known.clear();
    this.#markSaved();
    for (const file of files) await fs.rm(file, { force: true });
  }

  #markSaved(): void {
    this.#unsaved.clear();
    this.#unsavedGrowth = { bytes: 0, entries: 0 };
    this.#savedUsage = undefined;
  }

  async #change(
    path: string,
    next: Pick<Entry, 'kind' | 'size'> | undefined,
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
    this.#known.set(path, next && { ...next, modified: Date.now(), file });
    this.#unsaved.add(path);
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
