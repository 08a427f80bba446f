import { statfsSync } from 'node:fs';
import { Stop } from './errors.ts';
import { MB } from './limits.ts';

/** It is no fault of the script's, so it takes no `error` edge, and a run on this machine stays open. */
export class DiskFull extends Stop {
  constructor(folder: string, options?: ErrorOptions) {
    const message = `The disk that holds ${folder} is full. Make room, and use "resume" for a run that it stopped.`;
    super('DiskFull', message, options);
  }
}

const sqliteFull = 13;

/** What to throw for an error from a write in `folder`. */
export function orDiskFull(cause: unknown, folder: string): unknown {
  const { code, syscall, errcode } = Object(cause) as NodeJS.ErrnoException & { errcode?: number };
  return (syscall && code === 'ENOSPC') || errcode === sqliteFull ? new DiskFull(folder, { cause }) : cause;
}

/** For the failure of a program that does not say when it lacked room. */
export function checkRoomIn(folder: string): void {
  const { bavail, bsize } = statfsSync(folder);
  if (bavail * bsize < MB) throw new DiskFull(folder);
}
