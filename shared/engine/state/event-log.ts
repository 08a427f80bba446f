import { Serial } from '../../core/async.ts';
import { ignore } from '../../core/errors.ts';
import { jsonBytes, mapText, type Json } from '../../core/json.ts';
import { KB, limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import type { Secrets } from '../../credentials/secrets.ts';
import type { EventStore, NewEvent, RunEvent } from '../../storage/events.ts';

const gatherMs = 30;
const batchBytes = 150 * KB;

/** Masks a run's events, and stores them in batches soon after they happen. */
export class EventLog implements AsyncDisposable {
  readonly #store: EventStore;
  readonly #secrets: Secrets;
  readonly #onStored: ((event: RunEvent) => void) | undefined;
  /** Says which branch the events come from. */
  readonly #origin: Record<string, Json> | undefined;
  readonly #flushes = new Serial();
  readonly #waiting: NewEvent[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(
    store: EventStore,
    secrets: Secrets,
    onStored?: (event: RunEvent) => void,
    origin?: Record<string, Json>,
  ) {
    this.#origin = origin;
    this.#store = store;
    this.#secrets = secrets;
    this.#onStored = onStored;
  }

  emit(type: string, node: string | null, details: Record<string, Json> = {}): void {
    const shown = mapText(this.#secrets.mask(details), (text) => cutText(text, limits.logLineBytes));
    this.#waiting.push({ time: new Date().toISOString(), type, node, ...this.#origin, ...shown });
    // Events that could not be stored stay in line for the next flush.
    this.#timer ??= setTimeout(() => void this.flush().catch(ignore), gatherMs);
  }

  flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    return this.#flushes.run(async () => {
      while (this.#waiting.length > 0) {
        let bytes = 0;
        const end = this.#waiting.findIndex((event, index) => (bytes += jsonBytes(event)) > batchBytes && index > 0);
        const stored = await this.#store.append(this.#waiting.slice(0, end < 0 ? undefined : end));
        this.#waiting.splice(0, stored.length);
        for (const event of stored) this.#onStored?.(event);
      }
    });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.flush();
  }
}
