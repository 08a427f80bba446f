// Who did what. An entry outlives its run, its key and its workflow.
import { randomBytes } from 'node:crypto';
import type { AuditEntry } from '../contract/access.ts';
import type { Clock } from '../core/clock.ts';
import { ignore, InputError } from '../core/errors.ts';
import { cutText } from '../core/text.ts';
import type { Storage } from './ports.ts';
import { ordinal, Table } from './table.ts';

export type AuditNote = Pick<AuditEntry, 'by' | 'action' | 'detail'> &
  Partial<Pick<AuditEntry, 'workflow' | 'run' | 'profile'>>;

const detailBytes = 1000;
/** Orders the entries that this process writes in one millisecond. */
let written = 0;

export class AuditLog {
  readonly #table: Table<AuditEntry>;
  readonly #clock: Clock;

  constructor({ records, clock }: Storage) {
    this.#table = new Table(records, 'audit');
    this.#clock = clock;
  }

  /**
   * Writes the entry before `work` begins, so that nothing is done without one. It is confirmed if the work
   * succeeds, and removed if the request is refused. After any other error, nobody knows, and it stays unconfirmed.
   */
  async record<T>(note: AuditNote, work: () => Promise<T>): Promise<T> {
    const time = this.#clock.timestamp();
    const id = `${time}#${ordinal(written++)}${randomBytes(4).toString('hex')}`;
    const { by, action, workflow = null, run = null, profile = null } = note;
    const entry = { id, time, by, action, detail: cutText(note.detail, detailBytes), workflow, run, profile };
    await this.#table.put(id, { ...entry, isConfirmed: false });
    const result = await work().catch(async (error: unknown) => {
      if (error instanceof InputError) await this.#table.delete(id).catch(ignore);
      throw error;
    });
    // The work is done, and an error now would have the caller do it again.
    await this.#table.put(id, { ...entry, isConfirmed: true }).catch(ignore);
    return result;
  }

  /** `after` is the id of the last entry that the caller has seen. */
  async *newest(after?: string): AsyncGenerator<AuditEntry> {
    for await (const { item } of this.#table.scan('', { descending: true, from: after }))
      if (item.id !== after) yield item;
  }
}
