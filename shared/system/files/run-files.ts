import fs from 'node:fs';
import os from 'node:os';
import { join, posix } from 'node:path';
import { Serial } from '../../core/async.ts';
import { ignore } from '../../core/errors.ts';
import { orDiskFull } from '../../core/full-disk.ts';
import { StoredFolder } from '../../storage/files.ts';
import { flowItems, rootFlow, type FlowItem } from '../../storage/flow-items.ts';
import type { Storage } from '../../storage/ports.ts';
import type { Table } from '../../storage/table.ts';
import type { Bundle } from '../../workflow/bundle/bundle.ts';
import { FileSystem } from './file-system.ts';
import { overwriteWarning } from './overwrites.ts';
import { safeFileName, type FolderName } from './paths.ts';
import { SharedFolder } from './shared-folder.ts';
import { WorkingFolder } from './working-folder.ts';

/** The flow that uses the files. Other flows may be writing the same files at the same time. */
interface FileUser {
  flowId: string;
  warn(text: string): void;
}

/** A run's files in one process. Access by the script and by the browser's downloads is serialized. */
export class RunFiles implements AsyncDisposable {
  readonly #scratch = fs.mkdtempSync(join(os.tmpdir(), 'stepwright-files-'));
  readonly #serial = new Serial();
  readonly #stores: Record<'workspace' | 'downloads', StoredFolder>;
  readonly #folders: Record<FolderName, WorkingFolder>;
  readonly #system: FileSystem;
  readonly #flows: Table<FlowItem>;
  readonly #user: FileUser;
  #bundle: Bundle;

  constructor(storage: Storage, runId: string, bundle: Bundle, user: FileUser = { flowId: rootFlow, warn: ignore }) {
    this.#flows = flowItems(storage.records, runId);
    this.#user = user;
    this.#bundle = bundle;
    this.#stores = {
      workspace: new StoredFolder(storage, runId, 'workspace'),
      downloads: new StoredFolder(storage, runId, 'downloads'),
    };
    this.#folders = {
      shared: new WorkingFolder('shared', new SharedFolder(bundle), this.#scratch),
      uploads: new WorkingFolder('uploads', new StoredFolder(storage, runId, 'uploads'), this.#scratch),
      workspace: new WorkingFolder('workspace', this.#stores.workspace, this.#scratch),
      downloads: new WorkingFolder('downloads', this.#stores.downloads, this.#scratch),
    };
    this.#system = new FileSystem(this.#folders);
  }

  get bundle(): Bundle {
    return this.#bundle;
  }

  /** Switches to another version of the workflow. Call it only while no script is running. */
  useBundle(bundle: Bundle): void {
    if (bundle === this.#bundle) return;
    this.#bundle = bundle;
    this.#folders.shared = new WorkingFolder('shared', new SharedFolder(bundle), this.#scratch);
  }

  use<T>(work: (system: FileSystem) => Promise<T>): Promise<T> {
    return this.#serial
      .run(() => work(this.#system))
      .catch((error: unknown) => {
        throw orDiskFull(error, os.tmpdir());
      });
  }

  /** The first files that a script could upload, such as `uploads/scan.pdf`. */
  pathsOfFiles(limit: number): Promise<string[]> {
    return this.use(async (system) => {
      const [paths, directories]: [string[], string[]] = [[], ['uploads', 'workspace', 'downloads']];
      for (const directory of directories) {
        if (paths.length >= limit) break;
        for (const [name, kind] of await system.list(directory))
          (kind === 'file' ? paths : directories).push(`${directory}/${name}`);
      }
      return paths.slice(0, limit);
    });
  }

  /** Returns false once a script has written to this file in `shared/`, such as `shared/login/login.js`. */
  isUnmodified(file: string): boolean {
    return !this.#folders.shared.isChanged(file.slice('shared'.length));
  }

  /** Stores a file in `downloads/` under an unused name, and returns its path relative to the working directory. */
  async addDownload(name: string, content: Buffer | { file: string }, subfolder = ''): Promise<string> {
    const directory = posix.join('downloads', subfolder);
    const { name: stem, ext } = posix.parse(safeFileName(name));
    const added = await this.use(async (system) => {
      if (!(await system.exists(directory))) await system.makeDirectory(directory);
      let path = `${directory}/${stem}${ext}`;
      const isFree = async (): Promise<boolean> =>
        !(await system.exists(path)) &&
        (this.#user.flowId === rootFlow || this.#stores.downloads.claim(path.slice('downloads'.length)));
      for (let copy = 1; !(await isFree()); copy++) path = `${directory}/${stem} (${copy})${ext}`;
      await ('file' in content ? system.copyIn(content.file, path) : system.write(path, content, 'create'));
      return path;
    });
    await this.save();
    return added;
  }

  save(): Promise<void> {
    return this.#serial.run(() => this.#save());
  }

  /** Stores the step's writes, except those to `shared/`, which are discarded. */
  endStep(): Promise<void> {
    return this.#serial.run(async () => {
      await this.#save();
      for (const folder of Object.values(this.#folders)) await folder.reset();
    });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#serial.run(() => fs.promises.rm(this.#scratch, { recursive: true, force: true }));
  }

  async #save(): Promise<void> {
    const { flowId } = this.#user;
    for (const name of ['workspace', 'downloads'] as const) {
      for (const overwrite of await this.#folders[name].saveTo(this.#stores[name], flowId)) {
        const warning = await overwriteWarning(this.#flows, flowId, overwrite);
        if (warning) this.#user.warn(warning);
      }
    }
  }
}
