// How much memory a browser on this machine takes, and how much it may.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { promisify } from 'node:util';
import { KB, limits, MB } from '../../core/limits.ts';

const hasProcFolder = process.platform === 'linux';

/** Starting `ps` costs far more than reading `/proc`, so it is done less often. */
export const measureEveryMs = hasProcFolder ? 250 : 1000;

/** Lambda kills a runner that passes its memory, so half of that is left for the runner and its sandbox. */
export function browserMemoryLimit(): { bytes: number; remedy: string } {
  const runnerMb = Number(process.env.AWS_LAMBDA_FUNCTION_MEMORY_SIZE);
  const remedy = 'Load less at a time, or close the tabs that are no longer needed';
  return runnerMb > 0
    ? { bytes: (runnerMb * MB) / 2, remedy: `${remedy}, or raise runnerMemoryMb` }
    : { bytes: limits.browserMemoryBytes, remedy };
}

export async function memoryOf(pids: number[]): Promise<number> {
  const kilobytes = hasProcFolder ? pids.flatMap(fromProcFolder) : await fromPs(pids);
  return kilobytes.reduce((sum, each) => sum + each, 0) * KB;
}

/** Mapped files are left out, since every process maps the same program. */
function fromProcFolder(pid: number): number[] {
  try {
    const status = fs.readFileSync(`/proc/${pid}/status`, 'utf8');
    return [...status.matchAll(/^(?:RssAnon|RssShmem|VmSwap):\s*(\d+)/gm)].map(([, size]) => Number(size));
  } catch {
    // The process has just ended.
    return [];
  }
}

async function fromPs(pids: number[]): Promise<number[]> {
  const { stdout } = await promisify(execFile)('ps', ['-o', 'rss=', '-p', pids.join(',')]);
  return stdout.split('\n').map(Number);
}
