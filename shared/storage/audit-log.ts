// Who did what. An entry outlives its run, its key and its workflow.
import { randomBytes } from 'node:crypto';
import type { AuditEntry } from '../contract/access.ts';
import { runScopeOf, type RunItem, type RunScope } from '../contract/stored-run.ts';
import type { Clock } from '../core/clock.ts';
import { ignore, InputError } from '../core/errors.ts';
import { limits } from '../core/limits.ts';
import { cutText } from '../core/text.ts';
import type { Storage } from './ports.ts';
import { ordinal, Table } from './table.ts';

export interface AuditNote extends Pick<AuditEntry, 'by' | 'action' | 'detail'> {
  /** The run's workflow and profile are those of the entry. */
  run?: RunItem | undefined;
  workflow?: string | undefined;
  profile?: string | undefined;
}

/** Adds to an entry what has become known only during the work. */
export type Amend = (changes: Partial<Omit<AuditNote, 'by' | 'action'>>) => void;

/** `scope` decides which keys see the entry of a run, even after the run is deleted. */
export type StoredEntry = AuditEntry & { scope?: RunScope | undefined };

/** Orders the entries that this process writes in one millisecond. */
let written = 0;

export class AuditLog {
  readonly #table: Table<StoredEntry>;
  readonly #clock: Clock;

  constructor({ records, clock }: Storage) {
    this.#table = new Table(records, 'audit');
    this.#clock = clock;
  }

  /**
   * Writes the entry before `work` begins, so that nothing is done without one. It is confirmed if the work
   * succeeds, and removed if the request is refused. After any other error, nobody knows, and it stays unconfirmed.
   */
  async record<T>(note: AuditNote, work: (amend: Amend) => T | Promise<T>): Promise<T> {
    const time = this.#clock.timestamp();
    const id = `${time}#${ordinal(written++)}${randomBytes(4).toString('hex')}`;
    const write = (isConfirmed: boolean): Promise<boolean> =>
      this.#table.put(id, { id, time, ...fieldsOf(note), isConfirmed });
    await write(false);
    try {
      const result = await work((changes) => (note = { ...note, ...changes }));
      // The work is done, and an error now would have the caller do it again.
      await write(true).catch(ignore);
      return result;
    } catch (error) {
      if (error instanceof InputError) await this.#table.delete(id).catch(ignore);
      throw error;
    }
  }

  /** `after` is the id of the last entry that the caller has seen. */
  async *newest(after?: string): AsyncGenerator<StoredEntry> {
    for await (const { item } of this.#table.scan('', { descending: true, from: after }))
      if (item.id !== after) yield item;
  }
}

function fieldsOf({ by, action, detail, run, ...note }: AuditNote): Omit<StoredEntry, 'id' | 'time' | 'isConfirmed'> {
  const { workflow = null, profile = null } = run ?? note;
  return {
    by,
    action,
    detail: cutText(detail, limits.auditDetailBytes),
    workflow,
    run: run?.id ?? null,
    profile,
    scope: run && runScopeOf(run),
  };
}
