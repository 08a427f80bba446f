import fs from 'node:fs/promises';
import { posix } from 'node:path';
import type { Entry } from '../../storage/files.ts';
import { FileError } from './errors.ts';
import { folderNames, home, locate, type FolderName, type Location } from './paths.ts';
import type { WorkingFolder } from './working-folder.ts';

const directory: Entry = { kind: 'directory', size: 0, modified: 0 };

export type WriteMode = 'replace' | 'append' | 'create';
type WriteTarget = { folder: WorkingFolder; path: string; entry: Entry | undefined };

/** The four folders under /home/agent, with the rules and the error codes of a real filesystem. */
export class FileSystem {
  readonly #folders: Record<FolderName, WorkingFolder>;

  constructor(folders: Record<FolderName, WorkingFolder>) {
    this.#folders = folders;
  }

  async stat(rawPath: string): Promise<Entry> {
    const location = locate(rawPath);
    const { kind, size, modified } = location === 'home' ? directory : await this.#existing(location);
    return { kind, size, modified };
  }

  async list(rawPath: string): Promise<[string, Entry['kind']][]> {
    const location = locate(rawPath);
    if (location === 'home') return folderNames.map((name) => [name, 'directory']);
    if ((await this.#existing(location)).kind !== 'directory') throw new FileError('ENOTDIR');
    const children = [...(await this.#folders[location.folder].children(location.path))];
    return children.sort(([a], [b]) => (a < b ? -1 : 1)).map(([path, { kind }]) => [posix.basename(path), kind]);
  }

  async read(rawPath: string, offset: number, length: number): Promise<Buffer> {
    const { file, size } = await this.#content(rawPath);
    await using handle = await fs.open(file);
    const bytes = Buffer.alloc(Math.max(0, Math.min(length, size - offset)));
    await handle.read(bytes, 0, bytes.length, offset);
    return bytes;
  }

  async write(rawPath: string, bytes: Buffer, mode: WriteMode): Promise<void> {
    const { folder, path, entry } = await this.#fileTarget(rawPath);
    if (entry && mode === 'create') throw new FileError('EEXIST');
    await folder.write(path, bytes, mode === 'append');
  }

  async copyIn(hostFile: string, rawPath: string): Promise<void> {
    const { folder, path } = await this.#fileTarget(rawPath);
    await folder.copyIn(path, hostFile);
  }

  async copy(from: string, to: string): Promise<void> {
    await this.copyIn((await this.#content(from)).file, to);
  }

  async makeDirectory(rawPath: string): Promise<void> {
    if (await this.exists(rawPath)) throw new FileError('EEXIST');
    const { folder, path } = await this.#writeTarget(rawPath);
    await folder.makeDirectory(path);
  }

  async remove(rawPath: string, kind: Entry['kind']): Promise<void> {
    const { folder, path, entry } = await this.#writeTarget(rawPath);
    if (!entry) throw new FileError('ENOENT');
    if (entry.kind !== kind) throw new FileError(kind === 'file' ? 'EISDIR' : 'ENOTDIR');
    if (kind === 'directory' && (await folder.children(path)).size > 0) throw new FileError('ENOTEMPTY');
    await folder.remove(path);
  }

  async rename(from: string, to: string): Promise<void> {
    const [source, target] = [await this.#writeTarget(from), await this.#writeTarget(to)];
    if (!source.entry) throw new FileError('ENOENT');
    const inOneFolder = source.folder === target.folder;
    if (inOneFolder && source.path === target.path) return;
    if (source.entry.kind === 'file') {
      if (target.entry?.kind === 'directory') throw new FileError('EISDIR');
      const { file, size } = await this.#content(from);
      await target.folder.copyIn(target.path, file, inOneFolder ? { bytes: size, entries: 1 } : undefined);
    } else {
      if (inOneFolder && target.path.startsWith(`${source.path}/`)) throw new FileError('EINVAL');
      if (target.entry) await this.remove(to, 'directory');
      await target.folder.makeDirectory(target.path);
      for (const [name] of await this.list(from)) await this.rename(`${from}/${name}`, `${to}/${name}`);
    }
    await source.folder.remove(source.path);
  }

  async exists(rawPath: string): Promise<boolean> {
    const location = locate(rawPath);
    return location === 'home' || !!(await this.#folders[location.folder].entry(location.path));
  }

  async #existing({ folder, path }: Location): Promise<Entry> {
    const entry = await this.#folders[folder].entry(path);
    if (entry) return entry;
    const parent = await this.#existing({ folder, path: posix.dirname(path) });
    throw new FileError(parent.kind === 'file' ? 'ENOTDIR' : 'ENOENT');
  }

  async #content(rawPath: string): Promise<{ file: string; size: number }> {
    const location = locate(rawPath);
    if (location === 'home') throw new FileError('EISDIR');
    const entry = await this.#existing(location);
    if (entry.kind !== 'file') throw new FileError('EISDIR');
    return this.#folders[location.folder].localCopy(location.path);
  }

  /** Resolves a path for writing. Throws if it is read-only or its parent directory does not exist. */
  async #writeTarget(rawPath: string): Promise<WriteTarget> {
    const location = locate(rawPath);
    if (location !== 'home' && location.folder === 'uploads') {
      throw new FileError('EROFS', 'write to workspace/ or downloads/');
    }
    if (location === 'home' || location.path === '/') {
      throw new FileError('EPERM', `the folders in ${home} cannot be changed; use a path inside one of them`);
    }
    const parent = await this.#existing({ ...location, path: posix.dirname(location.path) });
    if (parent.kind !== 'directory') throw new FileError('ENOTDIR');
    const folder = this.#folders[location.folder];
    return { folder, path: location.path, entry: await folder.entry(location.path) };
  }

  async #fileTarget(rawPath: string): Promise<WriteTarget> {
    const target = await this.#writeTarget(rawPath);
    if (target.entry?.kind === 'directory') throw new FileError('EISDIR');
    return target;
  }
}
