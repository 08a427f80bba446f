import { posix } from 'node:path';
import { limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import { FileError } from './errors.ts';

export const home = '/home/agent';
export const folderNames = ['downloads', 'shared', 'uploads', 'workspace'] as const;
export type FolderName = (typeof folderNames)[number];

/** `path` starts with a slash, and is `/` for the folder itself. No host path is ever built from it. */
export interface Location {
  folder: FolderName;
  path: string;
}

export function locate(rawPath: string): Location | 'home' {
  if (rawPath.includes('\0')) throw new FileError('EINVAL', 'a path cannot hold a null byte');
  // macOS decomposes accented letters in file names and scripts do not, so paths are normalized.
  const absolute = posix.resolve(home, rawPath.toWellFormed().normalize('NFC'));
  if (absolute === home && rawPath !== '') return 'home';
  const [first, ...names] = posix.relative(home, absolute).split('/');
  const folder = folderNames.find((name) => name === first);
  if (!folder) throw new FileError('ENOENT', `only ${folderNames.join('/, ')}/ exist, in ${home}`);
  const path = `/${names.join('/')}`;
  if (Buffer.byteLength(path) > limits.pathBytes || names.some((name) => Buffer.byteLength(name) > limits.nameBytes)) {
    throw new FileError('ENAMETOOLONG');
  }
  return { folder, path };
}

/** Turns a name that a site or a person chose into a safe file name, with no path separators. */
export function safeFileName(name: string): string {
  // Normalising a long run of accents takes quadratic time, and only the two ends are kept anyway.
  const ends =
    name.length > 2 * limits.pathBytes ? name.slice(0, limits.pathBytes) + name.slice(-limits.pathBytes) : name;
  const cleaned = ends
    .toWellFormed()
    .normalize('NFC')
    .replace(/[/\\\p{Cc}]/gu, '_')
    .replace(/^\.*$/, 'file');
  const extension = cutText(posix.extname(cleaned), 20);
  const suffixBytes = 35;
  return cutText(posix.parse(cleaned).name, limits.nameBytes - suffixBytes) + extension;
}
