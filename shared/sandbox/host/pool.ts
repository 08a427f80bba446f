// The sandboxes of this process. One takes a while to start, so it stays warm for later scripts, of any run.
import pLimit from 'p-limit';
import { limits } from '../../core/limits.ts';
import type { ScriptKind } from '../messages.ts';
import { Sandbox } from './sandbox.ts';

const idleMs = 60_000;
// Branches within branches would otherwise start hundreds of processes.
const limit = pLimit(limits.branchesAtOnce);
const idle = new Map<Sandbox, NodeJS.Timeout>();

export function withSandbox<T>(kind: ScriptKind, work: (sandbox: Sandbox) => Promise<T>): Promise<T> {
  return limit(async () => {
    const sandbox = [...idle.keys()].at(-1) ?? new Sandbox(kind);
    clearTimeout(idle.get(sandbox));
    idle.delete(sandbox);
    sandbox.keepsThisProcessAlive(true);
    try {
      return await work(sandbox);
    } finally {
      sandbox.keepsThisProcessAlive(false);
      idle.set(sandbox, setTimeout(() => void retire(sandbox), idleMs).unref());
    }
  });
}

function retire(sandbox: Sandbox): Promise<void> {
  clearTimeout(idle.get(sandbox));
  idle.delete(sandbox);
  sandbox.keepsThisProcessAlive(true);
  return sandbox[Symbol.asyncDispose]();
}
