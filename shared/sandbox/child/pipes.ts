// These calls block on purpose, so that a script can send no faster than the host reads.
import { readSync, writeSync } from 'node:fs';
import { replyDescriptor } from '../frames.ts';

export function writeFrame(kind: string, json = ''): void {
  const bytes = Buffer.from(`${kind}${json}\n`);
  try {
    for (let sent = 0; sent < bytes.length;) sent += writeSync(1, bytes, sent);
  } catch {
    killSelf();
  }
}

const chunk = Buffer.allocUnsafe(256 * 1024);

export function readReply(): string {
  const parts: Buffer[] = [];
  while (parts.at(-1)?.at(-1) !== 0x0a) {
    const length = readSync(replyDescriptor, chunk);
    if (length === 0) killSelf();
    parts.push(Buffer.from(chunk.subarray(0, length)));
  }
  return Buffer.concat(parts).toString();
}

/** process.exit() would wait for an isolate that is in an endless loop. */
export function killSelf(): void {
  process.kill(process.pid, 'SIGKILL');
}
