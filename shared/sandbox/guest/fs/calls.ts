import { Buffer } from 'buffer';
import type { CallResults, FileCall } from '../../messages.ts';
import { call, HostError } from '../host.ts';
import { isUrl } from '../libraries.ts';

export type PathLike = string | Buffer | URL;

const descriptions: Record<string, [errno: number, text: string]> = {
  EPERM: [-1, 'operation not permitted'],
  ENOENT: [-2, 'no such file or directory'],
  EEXIST: [-17, 'file already exists'],
  ENOTDIR: [-20, 'not a directory'],
  EISDIR: [-21, 'illegal operation on a directory'],
  EINVAL: [-22, 'invalid argument'],
  ENOSPC: [-28, 'no space left on device'],
  EROFS: [-30, 'read-only file system'],
  ENAMETOOLONG: [-36, 'name too long'],
  ENOTEMPTY: [-39, 'directory not empty'],
};

export function fileError(code: string, syscall: string, path: string, { hint = '', to = '' } = {}): Error {
  const [errno, text] = descriptions[code] ?? [];
  const message = `${code}: ${text}, ${syscall} '${path}'${to && ` -> '${to}'`}${hint && ` (${hint})`}`;
  return Object.assign(new Error(message), { errno, code, syscall, path });
}

export function invalidArgument(message: string): Error {
  return Object.assign(new TypeError(message), { code: 'ERR_INVALID_ARG_TYPE' });
}

export function pathOf(path: PathLike): string {
  if (typeof path === 'string' || Buffer.isBuffer(path)) return path.toString();
  if (isUrl(path) && path.protocol === 'file:') return decodeURIComponent(path.pathname);
  throw invalidArgument(`The "path" argument must be a string, a Buffer or a file URL. Received ${String(path)}`);
}

/** Sends a file call to the host. On failure it throws the error that Node would throw for `syscall`. */
export function callHost<C extends FileCall>(syscall: string, request: C): CallResults[C['op']] {
  const { path } = request;
  if (path.length > 4096) throw fileError('ENAMETOOLONG', syscall, `${path.slice(0, 100)}…`);
  try {
    return call(request);
  } catch (error) {
    if (!(error instanceof HostError)) throw error;
    throw fileError(error.code, syscall, path, { hint: error.hint, to: 'to' in request ? request.to : '' });
  }
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as { code?: string }).code ?? '');
}
