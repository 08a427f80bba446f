// The `fs` functions for metadata and directories, and those that move, copy or remove files.
import { posix } from 'path';
import { callHost, fileError, hasCode, pathOf, type PathLike } from './calls.ts';
import { Dirent, Stats } from './entries.ts';

export const constants = { F_OK: 0, X_OK: 1, W_OK: 2, R_OK: 4, COPYFILE_EXCL: 1 };

export function stat(path: PathLike, { throwIfNoEntry = true } = {}): Stats | undefined {
  try {
    return new Stats(callHost('stat', { op: 'stat', path: pathOf(path) }));
  } catch (error) {
    if (!throwIfNoEntry && hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    throw error;
  }
}

export function exists(path: PathLike): boolean {
  try {
    return !!stat(path);
  } catch {
    return false;
  }
}

export function realpath(path: PathLike): string {
  callHost('lstat', { op: 'stat', path: pathOf(path) });
  return posix.resolve(pathOf(path));
}

export function access(file: PathLike, mode = constants.F_OK): void {
  const path = pathOf(file);
  callHost('access', { op: 'stat', path });
  const isUpload = `${posix.resolve(path)}/`.startsWith('/home/agent/uploads/');
  if (isUpload && mode & constants.W_OK) throw fileError('EROFS', 'access', path);
}

export function readdir(
  directory: PathLike,
  options?: string | { withFileTypes?: boolean; recursive?: boolean } | null,
): Dirent[] | string[] {
  const root = pathOf(directory);
  const { withFileTypes, recursive } = (typeof options === 'object' && options) || {};
  const list = (path: string): Dirent[] =>
    callHost('scandir', { op: 'list', path }).map(([name, kind]) => new Dirent(kind, name, path));
  const found = list(root);
  for (const entry of recursive ? found : []) {
    if (entry.isDirectory()) found.push(...list(posix.join(entry.parentPath, entry.name)));
  }
  return withFileTypes
    ? found
    : found.map(({ parentPath, name }) => posix.relative(root, posix.join(parentPath, name)));
}

export function mkdir(directory: PathLike, options?: number | { recursive?: boolean }): string | undefined {
  const path = pathOf(directory);
  if (typeof options !== 'object' || !options.recursive) return void callHost('mkdir', { op: 'makeDirectory', path });
  if (stat(path, { throwIfNoEntry: false })?.isDirectory()) return undefined;
  const absolute = posix.resolve(path);
  const parent = posix.dirname(absolute);
  const firstMade = parent.startsWith('/home/agent/') && !exists(parent) ? mkdir(parent, options) : undefined;
  callHost('mkdir', { op: 'makeDirectory', path });
  return firstMade ?? absolute;
}

export function mkdtemp(prefix: PathLike): string {
  const path = pathOf(prefix) + Math.random().toString(36).slice(2, 8).padEnd(6, '0');
  callHost('mkdtemp', { op: 'makeDirectory', path });
  return path;
}

export function unlink(path: PathLike): void {
  callHost('unlink', { op: 'remove', path: pathOf(path), kind: 'file' });
}

export function rmdir(path: PathLike, { recursive = false } = {}): void {
  if (recursive) rm(path, { recursive });
  else callHost('rmdir', { op: 'remove', path: pathOf(path), kind: 'directory' });
}

export function rm(target: PathLike, { recursive = false, force = false } = {}): void {
  const path = pathOf(target);
  const found = stat(path, { throwIfNoEntry: !force });
  if (found?.isFile()) unlink(path);
  if (!found?.isDirectory()) return;
  if (!recursive) throw directoryNeedsRecursive('rm', path);
  for (const [name] of callHost('scandir', { op: 'list', path })) rm(`${path}/${name}`, { recursive });
  rmdir(path);
}

export function rename(from: PathLike, to: PathLike): void {
  callHost('rename', { op: 'rename', path: pathOf(from), to: pathOf(to) });
}

export function copyFile(from: PathLike, to: PathLike, mode = 0): void {
  if (mode & constants.COPYFILE_EXCL && exists(to))
    throw fileError('EEXIST', 'copyfile', pathOf(from), { to: pathOf(to) });
  callHost('copyfile', { op: 'copy', path: pathOf(from), to: pathOf(to) });
}

export function cp(source: PathLike, target: PathLike, { recursive = false, force = true } = {}): void {
  const [from, to] = [posix.resolve(pathOf(source)), posix.resolve(pathOf(target))];
  const isFile = stat(from)?.isFile();
  if (!isFile && !recursive) throw directoryNeedsRecursive('cp', from);
  if (`${to}/`.startsWith(`${from}/`)) throw fileError('EINVAL', 'cp', from, { to });
  mkdir(isFile ? posix.dirname(to) : to, { recursive: true });
  if (isFile && (force || !exists(to))) copyFile(from, to);
  for (const [name] of isFile ? [] : callHost('scandir', { op: 'list', path: from })) {
    cp(`${from}/${name}`, `${to}/${name}`, { recursive, force });
  }
}

function directoryNeedsRecursive(syscall: string, path: string): Error {
  return Object.assign(fileError('EISDIR', syscall, path, { hint: 'pass { recursive: true }' }), {
    code: 'ERR_FS_EISDIR',
  });
}
