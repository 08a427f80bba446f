// Executes the runs that `serve` has accepted. Their list is stored, so that a restarted `serve` continues them.
import { hasEnded } from '../../../contract/stored-run.ts';
import type { Clock } from '../../../core/clock.ts';
import { asError, ignore } from '../../../core/errors.ts';
import { limits } from '../../../core/limits.ts';
import { HeldError } from '../../../engine/state/lease.ts';
import type { Services } from '../../../engine/state/services.ts';
import { dueAtOf } from '../../../runs/questions/announce.ts';
import { RunStore } from '../../../storage/run-store.ts';
import { exists, isNew, Table } from '../../../storage/table.ts';
import { holdLimitsOf } from '../../parking.ts';
import { drive } from '../drive.ts';

interface ServedRun {
  acceptedAt: number;
  dueAt: number;
  hasBegun?: boolean;
}

const [retryMs, queueCheckMs] = [60_000, 300];

export class Supervisor {
  readonly #services: Services;
  readonly #pause: AbortSignal;
  readonly #clock: Clock;
  readonly #onError: (message: string) => void;
  readonly #table: Table<ServedRun>;
  readonly #driving = new Map<string, Promise<void>>();

  constructor(services: Services, pause: AbortSignal, onError: (message: string) => void) {
    this.#services = services;
    this.#clock = services.storage.clock;
    this.#pause = pause;
    this.#onError = onError;
    this.#table = new Table(services.storage.records, 'served');
  }

  /** Call this before storing the run, so that a crash cannot leave a run that is not in the list. */
  async register(id: string): Promise<void> {
    await this.#table.put(id, { acceptedAt: this.#clock.now(), dueAt: 0 }, [isNew]);
  }

  /** Makes the run due now. */
  async wake(id: string): Promise<void> {
    await this.#table.put(id, { acceptedAt: this.#clock.now(), dueAt: 0, hasBegun: true });
    await this.poll();
  }

  /** Starts the runs that are due, oldest first, up to the limit on concurrent runs. */
  async poll(): Promise<void> {
    const due = (await this.#table.query()).filter(({ item }) => item.dueAt <= this.#clock.now());
    for (const { sort: id, item } of due.sort((a, b) => a.item.acceptedAt - b.item.acceptedAt)) {
      const store = new RunStore(this.#services.storage, id);
      const run = await store.findRun();
      if (this.#driving.has(id)) continue;
      if (run ? hasEnded(run) : this.#clock.now() - item.acceptedAt > 10 * retryMs) await this.#table.delete(id);
      else if (run && this.#driving.size < limits.servedRunsAtOnce && !this.#pause.aborted) {
        const driving = this.#drive(store, item).finally(() => this.#driving.delete(id));
        this.#driving.set(id, driving);
      }
    }
  }

  /** After the pause signal, this resolves once every run has stopped in a resumable state. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.#driving.values());
  }

  async #drive(store: RunStore, { hasBegun }: ServedRun): Promise<void> {
    const set = (change: Partial<ServedRun>): Promise<unknown> =>
      this.#table.update(store.id, { set: change }, [exists]);
    try {
      await set({ hasBegun: true });
      await drive(this.#services, store, {
        resume: hasBegun ? {} : undefined,
        pause: this.#pause,
        holdLimits: holdLimitsOf.serve,
        parkIfQueued: true,
      });
      if ((await store.run()).status === 'queued') {
        await set({ hasBegun, dueAt: this.#clock.now() + queueCheckMs });
        return;
      }
      // An answer can arrive between reading the due time and storing it, so this is done twice.
      for (let times = 0; times < 2; times++) await set({ dueAt: await dueAtOf(store, await store.flow()) });
    } catch (error) {
      const isElsewhere = error instanceof HeldError;
      if (!isElsewhere)
        this.#onError(
          `The run ${store.id} could not continue, and will be tried again in a minute: ${asError(error).message}`,
        );
      await set({ dueAt: this.#clock.now() + (isElsewhere ? 2000 : retryMs) }).catch(ignore);
    }
  }
}
