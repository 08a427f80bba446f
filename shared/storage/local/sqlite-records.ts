import { DatabaseSync, type StatementSync } from 'node:sqlite';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode } from '../../core/errors.ts';
import { storageError } from '../../core/full-disk.ts';
import type { Change, Clause, Item, Key, Query, Records, Row } from '../ports.ts';

const busyMs = 30_000;

/** Records in one SQLite file, which many processes may share. */
export class SqliteRecords implements Records, Disposable {
  readonly #database: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();

  private constructor(database: DatabaseSync) {
    this.#database = database;
  }

  static async open(file: string): Promise<SqliteRecords> {
    const database = new DatabaseSync(file, { timeout: busyMs });
    const giveUpAt = Date.now() + busyMs;
    for (;;) {
      try {
        // Writes are fully synced, because losing `actedAt` in a power cut could submit a form twice.
        database.exec(`
          PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;
          CREATE TABLE IF NOT EXISTS records (
            partition TEXT NOT NULL, sort TEXT NOT NULL, item TEXT NOT NULL, PRIMARY KEY (partition, sort))`);
        return new SqliteRecords(database);
      } catch (error) {
        // SQLite does not wait for a process that is switching the same new file to WAL.
        const isBusy = ((error as { errcode?: number }).errcode ?? 0) % 256 === 5;
        if (!isBusy || Date.now() > giveUpAt) throw error;
        await sleep(20);
      }
    }
  }

  async get(key: Key): Promise<Item | undefined> {
    return this.#guarded(() => this.#read(key));
  }

  async query(partition: string, query: Query = {}): Promise<{ sort: string; item: Item }[]> {
    const { prefix = '', from, descending = false, limit = -1 } = query;
    const lowest = (descending ? undefined : from) ?? prefix;
    const highest = (descending ? from : undefined) ?? prefix + '\u{10FFFF}'.repeat(256);
    const sql = `SELECT sort, item FROM records WHERE partition = ? AND sort BETWEEN ? AND ?
      ORDER BY sort ${descending ? 'DESC' : 'ASC'} LIMIT ?`;
    const rows = this.#guarded(() => this.#prepare(sql).all(partition, lowest, highest, limit)) as {
      sort: string;
      item: string;
    }[];
    return rows.map(({ sort, item }) => ({ sort, item: JSON.parse(item) as Item }));
  }

  async put(key: Key, item: Item, when: Clause[] = []): Promise<boolean> {
    // The log is one file, so the next write that is synced takes this one along.
    if (key.mayLag) this.#database.exec('PRAGMA synchronous = NORMAL');
    try {
      return this.#replace(key, when, () => item) !== undefined;
    } finally {
      if (key.mayLag) this.#database.exec('PRAGMA synchronous = FULL');
    }
  }

  async putAll(rows: Row[]): Promise<void> {
    this.#atomically(() => rows.forEach((row) => this.#write(row, JSON.stringify(row.item))));
  }

  async update(key: Key, { set, add = {} }: Change, when: Clause[] = []): Promise<Item | undefined> {
    return this.#replace(key, when, (item) => {
      const sums = Object.entries(add).map(([field, by = 0]) => [field, Number(item[field] ?? 0) + by] as const);
      return { ...item, ...set, ...Object.fromEntries(sums) };
    });
  }

  async delete(keys: Key[]): Promise<void> {
    const sql = 'DELETE FROM records WHERE partition = ? AND sort = ?';
    this.#atomically(() => keys.forEach(({ partition, sort }) => this.#prepare(sql).run(partition, sort)));
  }

  [Symbol.dispose](): void {
    this.#database.close();
  }

  #read({ partition, sort }: Key): Item | undefined {
    const row = this.#prepare('SELECT item FROM records WHERE partition = ? AND sort = ?').get(partition, sort);
    return row && (JSON.parse(row.item as string) as Item);
  }

  #write({ partition, sort }: Key, text: string): void {
    this.#prepare('INSERT OR REPLACE INTO records VALUES (?, ?, ?)').run(partition, sort, text);
  }

  #replace(key: Key, when: Clause[], next: (item: Item) => Item): Item | undefined {
    return this.#atomically(() => {
      const item = this.#read(key) ?? {};
      if (!when.every((clause) => holds(clause, item))) return undefined;
      const text = JSON.stringify(next(item));
      this.#write(key, text);
      return JSON.parse(text) as Item;
    });
  }

  #atomically<T>(work: () => T): T {
    return this.#guarded(() => {
      this.#prepare('BEGIN IMMEDIATE').run();
      try {
        const result = work();
        this.#prepare('COMMIT').run();
        return result;
      } finally {
        if (this.#database.isTransaction) this.#prepare('ROLLBACK').run();
      }
    });
  }

  #guarded<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw errorCode(error) === 'ERR_SQLITE_ERROR' ? storageError(error, this.#database.location() ?? '') : error;
    }
  }

  #prepare(sql: string): StatementSync {
    const statement = this.#statements.get(sql) ?? this.#database.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}

function holds(clause: Clause, item: Item): boolean {
  if ('anyOf' in clause) return clause.anyOf.some((choice) => holds(choice, item));
  const value = item[clause.field];
  if ('equals' in clause) return value === clause.equals;
  if ('below' in clause) return typeof value === 'number' && value < clause.below;
  return (value !== undefined) === clause.exists;
}
