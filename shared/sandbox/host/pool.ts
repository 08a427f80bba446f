// The pool of this process's sandboxes. A sandbox is slow to start, so it stays warm for later scripts of any run.
import pLimit from 'p-limit';
import { limits } from '../../core/limits.ts';
import type { ScriptKind } from '../messages.ts';
import { Sandbox } from './sandbox.ts';

const idleMs = 60_000;
// Nested branches would otherwise start hundreds of processes.
const limit = pLimit(limits.branchesAtOnce);
const idle = new Map<Sandbox, NodeJS.Timeout>();

export function withSandbox<T>(kind: ScriptKind, work: (sandbox: Sandbox) => Promise<T>): Promise<T> {
  return limit(async () => {
    const sandbox = takeFromPool([...idle.keys()].at(-1) ?? new Sandbox(kind));
    try {
      return await work(sandbox);
    } finally {
      addToPool(sandbox);
    }
  });
}

/** Starts a sandbox ahead of its first script, so that it boots on another core while this process loads. */
export function warmUpSandbox(kind: ScriptKind): void {
  if (idle.size === 0) addToPool(new Sandbox(kind));
}

function addToPool(sandbox: Sandbox): void {
  sandbox.setKeepAlive(false);
  idle.set(sandbox, setTimeout(() => void takeFromPool(sandbox)[Symbol.asyncDispose](), idleMs).unref());
}

function takeFromPool(sandbox: Sandbox): Sandbox {
  clearTimeout(idle.get(sandbox));
  idle.delete(sandbox);
  sandbox.setKeepAlive(true);
  return sandbox;
}
