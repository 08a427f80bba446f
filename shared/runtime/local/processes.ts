import fs from 'node:fs';
import os from 'node:os';
import { errorCode } from '../../core/errors.ts';
import { shortHash } from '../../core/hash.ts';
import type { Processes } from '../../engine/state/services.ts';

const hasProcFolder = fs.existsSync('/proc/self/stat');

/** This differs between machines and containers, whose process ids cannot be compared. */
const machine = shortHash(os.hostname() + (hasProcFolder ? fs.readlinkSync('/proc/self/ns/pid') : ''), 6);

/** The start time tells a process from a later one with the same id. Returns undefined for a dead process. */
function startTimeOf(pid: number): string | undefined {
  try {
    process.kill(pid, 0);
    if (!hasProcFolder) return '0';
    const stat = fs.readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const [state, startTime] = [fields[0], Number(fields[19])];
    return state === 'Z' ? undefined : startTime.toString(36);
  } catch (error) {
    return errorCode(error) === 'EPERM' ? unknownStartTime : undefined;
  }
}

const unknownStartTime = "another user's";

/** A process is named `<pid>-<start time>-<machine>`. */
export const localProcesses: Processes = {
  self: `${process.pid}-${startTimeOf(process.pid)}-${machine}`,
  stateOf(name) {
    const [pid, startTime, otherMachine] = name.split('-');
    const found = otherMachine === machine ? startTimeOf(Number(pid)) : unknownStartTime;
    if (found === unknownStartTime) return 'unknown';
    return found === startTime ? 'alive' : 'dead';
  },
};
