import type { NewEvent, RunEvent } from '../../contract/events.ts';
import { Serial } from '../../core/async.ts';
import { ignore } from '../../core/errors.ts';
import { jsonBytes, mapText } from '../../core/json.ts';
import { KB, limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import type { Secrets } from '../../credentials/secrets.ts';
import type { TimedEvent } from '../../storage/events.ts';
import type { RunStore } from '../../storage/run-store.ts';

const gatherMs = 30;
const batchBytes = 150 * KB;

/** The branch and the item that an event comes from. */
export type EventOrigin = Pick<RunEvent, 'flow' | 'branch' | 'branchName' | 'item'>;

interface EventLogOptions {
  onEvent?: (event: RunEvent) => void;
  /** Only a process that runs the flow has them. Events from anywhere else must hold no secret. */
  secrets?: Secrets;
  origin?: () => EventOrigin;
}

/** The one writer of a run's events. It masks them, and stores them in batches soon after they happen. */
export class EventLog implements AsyncDisposable {
  readonly #store: RunStore;
  readonly #options: EventLogOptions;
  readonly #flushes = new Serial();
  readonly #unstored: TimedEvent[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(store: RunStore, options: EventLogOptions = {}) {
    this.#store = store;
    this.#options = options;
  }

  emit(event: NewEvent): void {
    this.#unstored.push(this.#prepare(event));
    // Events that could not be stored stay queued for the next flush.
    this.#timer ??= setTimeout(() => void this.flush().catch(ignore), gatherMs);
  }

  /** Stores an event at once, after those that are queued. */
  async write(event: NewEvent, time?: string): Promise<void> {
    this.#unstored.push(this.#prepare(event, time));
    await this.flush();
  }

  /** Stores the run's first event, unless another caller with the same request has done so. */
  writeFirst(event: NewEvent, time: string): Promise<RunEvent | undefined> {
    return this.#store.events.begin(this.#prepare(event, time));
  }

  flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    return this.#flushes.run(async () => {
      while (this.#unstored.length > 0) {
        let bytes = 0;
        const end = this.#unstored.findIndex((event, index) => (bytes += jsonBytes(event)) > batchBytes && index > 0);
        const stored = await this.#store.events.append(this.#unstored.slice(0, end < 0 ? undefined : end));
        this.#unstored.splice(0, stored.length);
        for (const event of stored) this.#options.onEvent?.(event);
      }
    });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.flush();
  }

  #prepare({ type, node, ...details }: NewEvent, time = this.#store.clock.timestamp()): TimedEvent {
    const { secrets, origin } = this.#options;
    // Other events carry data, which may share a piece with a secret by chance.
    const masked = type.startsWith('log.') ? secrets?.maskMessage(details) : secrets?.mask(details);
    const shown = mapText(masked ?? details, (text) => cutText(text, limits.logLineBytes));
    return { time, type, node, ...origin?.(), ...shown } as TimedEvent;
  }
}
