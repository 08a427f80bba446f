import fs from 'node:fs';
import os from 'node:os';
import { errorCode } from '../../core/errors.ts';
import { shortHash } from '../../core/hash.ts';
import type { Processes } from '../../engine/state/services.ts';

const hasProcFolder = fs.existsSync('/proc/self/stat');

/** Differs between machines and containers, whose process ids mean nothing to each other. */
const machine = shortHash(os.hostname() + (hasProcFolder ? fs.readlinkSync('/proc/self/ns/pid') : ''), 6);

/** Tells a process from a later one with the same id, where the system allows. Undefined for a dead one. */
function birthOf(pid: number): string | undefined {
  try {
    process.kill(pid, 0);
    if (!hasProcFolder) return '0';
    const stat = fs.readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const [state, startTime] = [fields[0], Number(fields[19])];
    return state === 'Z' ? undefined : startTime.toString(36);
  } catch (error) {
    return errorCode(error) === 'EPERM' ? unknowable : undefined;
  }
}

const unknowable = "another user's";

/** A process is named `<pid>-<birth>-<machine>`. */
export const localProcesses: Processes = {
  self: `${process.pid}-${birthOf(process.pid)}-${machine}`,
  stateOf(name) {
    const [pid, birth, itsMachine] = name.split('-');
    const found = itsMachine === machine ? birthOf(Number(pid)) : unknowable;
    if (found === unknowable) return 'unknown';
    return found === birth ? 'alive' : 'dead';
  },
};
