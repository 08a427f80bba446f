// A command has no API key, so the audit log and a run's record name the user of this machine.
import os from 'node:os';
import type { Actor, AuditAction } from '../shared/contract/access.ts';
import type { AnswerBody } from '../shared/contract/api.ts';
import { details } from '../shared/runs/access/audit.ts';
import { AuditLog, type Amend, type AuditNote } from '../shared/storage/audit-log.ts';
import type { Storage } from '../shared/storage/ports.ts';
import type { RunStore } from '../shared/storage/run-store.ts';

function userName(): string {
  try {
    return os.userInfo().username;
  } catch {
    // A container can run as a user who has no name.
    return `uid ${process.getuid?.()}`;
  }
}

/** Keeps what a command, or a tool of the MCP server, does in the audit log. */
export class CommandAudit {
  readonly #log: AuditLog;
  readonly #by: Actor;

  constructor(storage: Storage, kind: 'cli' | 'mcp' = 'cli') {
    this.#log = new AuditLog(storage);
    this.#by = localUser(kind);
  }

  record<T>(note: Omit<AuditNote, 'by'>, work: (amend: Amend) => T | Promise<T>): Promise<T> {
    return this.#log.record({ by: this.#by, ...note }, work);
  }

  /** With no `detail`, the work changes nothing, and needs no entry. */
  async ofRun<T>(store: RunStore, action: AuditAction, detail: string | undefined, work: () => Promise<T>): Promise<T> {
    return detail === undefined ? work() : this.record({ action, detail, run: await store.run() }, work);
  }

  async answer(store: RunStore, request: AnswerBody, deliver: () => Promise<void>): Promise<void> {
    await this.ofRun(store, 'answer', await details.answer(store, request), deliver);
  }
}

export function localUser(kind: 'cli' | 'mcp' = 'cli'): Actor {
  return { kind, name: userName() };
}
