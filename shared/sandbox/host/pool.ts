import pLimit from 'p-limit';
import { limits } from '../../core/limits.ts';
import type { ScriptKind } from '../messages.ts';
import { Sandbox } from './sandbox.ts';

/** The sandboxes of one run in one process. Its flows share them, because each takes a while to start. */
export class SandboxPool implements AsyncDisposable {
  readonly #idle: Sandbox[] = [];
  // Branches within branches would otherwise start hundreds of processes.
  readonly #limit = pLimit(limits.branchesAtOnce);

  use<T>(kind: ScriptKind, work: (sandbox: Sandbox) => Promise<T>): Promise<T> {
    return this.#limit(async () => {
      const sandbox = this.#idle.pop() ?? new Sandbox(kind);
      try {
        return await work(sandbox);
      } finally {
        this.#idle.push(sandbox);
      }
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all(this.#idle.map((sandbox) => sandbox[Symbol.asyncDispose]()));
  }
}
