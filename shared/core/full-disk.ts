import { statfsSync } from 'node:fs';
import { asError, Stop } from './errors.ts';
import { MB } from './limits.ts';

/** A full disk is not the script's fault, so it takes no `error` edge, and a local run stays open. */
class DiskFull extends Stop {
  constructor(folder: string, options?: ErrorOptions) {
    const message = `The disk that holds ${folder} is full. Make room, and use "resume" for a run that it stopped.`;
    super('DiskFull', message, options);
  }
}

const sqliteFull = 13;

/** Returns DiskFull if a write in `folder` failed for lack of space, and otherwise the original error. */
export function orDiskFull(cause: unknown, folder: string): unknown {
  const { code, syscall, errcode } = Object(cause) as NodeJS.ErrnoException & { errcode?: number };
  return (syscall && code === 'ENOSPC') || errcode === sqliteFull ? new DiskFull(folder, { cause }) : cause;
}

/** A failure of the local stores is not the workflow's fault either. In a stack, ServiceError has this role. */
export function storageError(cause: unknown, place: string): Stop {
  const known = orDiskFull(cause, place);
  if (known instanceof Stop) return known;
  const message = `Cannot use the data in ${place}: ${asError(cause).message}. Fix that, and use "resume" for a run that it stopped.`;
  return new Stop('StorageError', message, { cause });
}

/** Throws DiskFull if the disk is nearly full. Call it after a program has failed without saying why. */
export function checkFreeSpace(folder: string): void {
  const { bavail, bsize } = statfsSync(folder);
  if (bavail * bsize < MB) throw new DiskFull(folder);
}
