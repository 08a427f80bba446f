import type { NewEvent, RunEvent } from '../contract/events.ts';
import type { Records } from './ports.ts';
import { isNew, ordinal, Table, unsetOr } from './table.ts';

export type TimedEvent = NewEvent & { time: string };

/** A run's events, stored in batches under the number of each batch's first event. Numbers start at 1, with no gaps. */
export class EventStore {
  readonly #batches: Table<{ events: string }>;
  #nextSeq: number | undefined;

  constructor(records: Records, runId: string) {
    this.#batches = new Table(records, `events#${runId}`, { mayLag: true });
  }

  async append(batch: TimedEvent[]): Promise<RunEvent[]> {
    for (;;) {
      const first = this.#nextSeq ?? (await this.lastSeq()) + 1;
      const events = batch.map((event, index) => ({ seq: first + index, ...event }));
      const text = JSON.stringify(events);
      // Another writer may have taken the number.
      const stored = await this.#batches.put(ordinal(first), { events: text }, [unsetOr('events', text)]);
      this.#nextSeq = stored ? first + events.length : undefined;
      if (stored) return events;
    }
  }

  /** Stores the run's first event. Returns undefined if the run already has one. */
  async begin(event: TimedEvent): Promise<RunEvent | undefined> {
    const first = { seq: 1, ...event };
    return (await this.#batches.put(ordinal(1), { events: JSON.stringify([first]) }, [isNew])) ? first : undefined;
  }

  async lastSeq(): Promise<number> {
    const [last] = await this.#batches.query({ descending: true, limit: 1 });
    return (last && parse(last.item).at(-1)?.seq) ?? 0;
  }

  /** The stored events after `seq`, oldest first. */
  async *after(seq: number): AsyncGenerator<RunEvent> {
    const limit = 50;
    const [containing] = await this.#batches.query({ from: ordinal(seq + 1), descending: true, limit: 1 });
    for (let from = containing?.sort; from !== undefined;) {
      const rows = await this.#batches.query({ from, limit });
      let events: RunEvent[] = [];
      // A reader that wants one page stops early, and the rest is never parsed.
      for (const { item } of rows) {
        events = parse(item);
        for (const event of events) if (event.seq > seq) yield event;
      }
      from = rows.length === limit ? ordinal((events.at(-1)?.seq ?? 0) + 1) : undefined;
    }
  }

  clear(): Promise<void> {
    return this.#batches.clear();
  }
}

function parse({ events }: { events: string }): RunEvent[] {
  return JSON.parse(events) as RunEvent[];
}
