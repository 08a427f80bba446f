import { posix } from 'node:path';
import { Readable } from 'node:stream';
import type { StoredEntry, Usage } from '../../storage/files.ts';
import type { Bundle } from '../../workflow/bundle/bundle.ts';
import type { FolderSource } from './working-folder.ts';

/** The `shared/` folder of a workflow version. */
export class SharedFolder implements FolderSource {
  readonly #files: Bundle['files'];
  readonly #directories = new Map<string, Map<string, StoredEntry>>();
  readonly #usage: Usage = { bytes: 0, entries: 0 };

  constructor({ files }: Bundle) {
    this.#files = files;
    for (const [file, { length: size }] of files) {
      if (file.startsWith('shared/'))
        this.#add(file.slice('shared'.length), { kind: 'file', size, modified: 0, blob: file });
    }
  }

  async entry(path: string): Promise<StoredEntry | undefined> {
    return this.#directories.get(posix.dirname(path))?.get(path);
  }

  async children(directory: string): Promise<Map<string, StoredEntry>> {
    return new Map(this.#directories.get(directory));
  }

  async open({ blob = '' }: StoredEntry): Promise<Readable> {
    return Readable.from([this.#files.get(blob)]);
  }

  async usage(): Promise<Usage> {
    return this.#usage;
  }

  recount(): Promise<Usage> {
    return this.usage();
  }

  #add(path: string, entry: StoredEntry): void {
    const parent = posix.dirname(path);
    const siblings = this.#directories.get(parent) ?? new Map<string, StoredEntry>();
    if (siblings.size === 0 && parent !== '/') this.#add(parent, { kind: 'directory', size: 0, modified: 0 });
    this.#directories.set(parent, siblings.set(path, entry));
    this.#usage.bytes += entry.size;
    this.#usage.entries += 1;
  }
}
