// Executes the runs that `serve` has accepted. Their list is stored, so that a restarted `serve` continues them.
import { hasEnded, type RunItem } from '../../../contract/stored-run.ts';
import type { Clock } from '../../../core/clock.ts';
import { asError, ignore } from '../../../core/errors.ts';
import { limits } from '../../../core/limits.ts';
import { HeldError } from '../../../engine/state/lease.ts';
import type { Services } from '../../../engine/state/services.ts';
import { dueAtOf } from '../../../runs/questions/announce.ts';
import { joinLock } from '../../../runs/queue/lock.ts';
import { RunStore } from '../../../storage/run-store.ts';
import { exists, isNew, Table } from '../../../storage/table.ts';
import { holdLimitsOf } from '../../parking.ts';
import { drive } from '../drive.ts';

interface ServedRun {
  acceptedAt: number;
  dueAt: number;
  hasBegun?: boolean;
}

/** The run that holds each lock, as one poll has found it. */
type LockHolders = Map<string, string | undefined>;

const retryMs = 60_000;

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

  async has(id: string): Promise<boolean> {
    return (await this.#table.get(id)) !== undefined;
  }

  /** Makes the run due now. */
  async wake(id: string): Promise<void> {
    await this.#table.put(id, { acceptedAt: this.#clock.now(), dueAt: 0, hasBegun: true });
    await this.poll();
  }

  /** Starts the runs that are due, oldest first, up to the limit on concurrent runs. */
  async poll(): Promise<void> {
    const due = (await this.#table.query()).filter(({ item }) => item.dueAt <= this.#clock.now());
    const holders: LockHolders = new Map();
    for (const { sort: id, item } of due.sort((a, b) => a.item.acceptedAt - b.item.acceptedAt))
      await this.#startIfReady(id, item, holders).catch((error: unknown) => this.#postpone(id, error));
  }

  /** After the pause signal, this resolves once every run has stopped in a resumable state. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.#driving.values());
  }

  async #startIfReady(id: string, item: ServedRun, holders: LockHolders): Promise<void> {
    const store = new RunStore(this.#services.storage, id);
    const run = await store.findRun();
    const isQueued = run && !this.#driving.has(id) && (await this.#waitsForLock(store, run, holders));
    if (isQueued || this.#driving.has(id)) return;
    if (run ? hasEnded(run) : this.#clock.now() - item.acceptedAt > 10 * retryMs) await this.#table.delete(id);
    else if (run && (await this.#hasRoom()) && !this.#driving.has(id) && !this.#pause.aborted) {
      const driving = this.#drive(store, item).catch((error: unknown) => this.#postpone(id, error));
      this.#driving.set(
        id,
        driving.finally(() => this.#driving.delete(id)),
      );
    }
  }

  /** A run that only keeps its page for a person does no work, but its browser takes memory. */
  async #hasRoom(): Promise<boolean> {
    const { size } = this.#driving;
    if (size < limits.servedRunsAtOnce || size >= limits.servedPages) return size < limits.servedRunsAtOnce;
    const ids = [...this.#driving.keys()];
    const runs = await Promise.all(ids.map((id) => new RunStore(this.#services.storage, id).findRun()));
    return this.#driving.size - runs.filter((run) => run?.status === 'waiting').length < limits.servedRunsAtOnce;
  }

  /** Such a run gets no slot, or a long queue would take them all, even from the run that holds the lock. */
  async #waitsForLock(store: RunStore, run: RunItem, holders: LockHolders): Promise<boolean> {
    if (run.status !== 'queued' || !run.lock) return false;
    const { cancelRequested, ending } = await store.flow();
    if (cancelRequested || ending) return false;
    // After a restart, this keeps the run's place in the queue.
    const lock = await joinLock(this.#services, run);
    if (!holders.has(run.lock.id)) holders.set(run.lock.id, await lock?.advance());
    return holders.get(run.lock.id) !== run.id;
  }

  async #drive(store: RunStore, { hasBegun }: ServedRun): Promise<void> {
    const { id } = store;
    await this.#set(id, { hasBegun: true });
    await drive(this.#services, store, {
      resume: hasBegun ? {} : undefined,
      pause: this.#pause,
      holdLimits: holdLimitsOf.serve,
      parkIfQueued: true,
    });
    if ((await store.run()).status === 'queued') return this.#set(id, { hasBegun });
    // An answer can arrive between reading the due time and storing it, so this is done twice.
    for (let times = 0; times < 2; times++) await this.#set(id, { dueAt: await dueAtOf(store, await store.flow()) });
  }

  async #postpone(id: string, error: unknown): Promise<void> {
    const isElsewhere = error instanceof HeldError;
    if (!isElsewhere)
      this.#onError(`The run ${id} could not continue, and will be tried again in a minute: ${asError(error).message}`);
    await this.#set(id, { dueAt: this.#clock.now() + (isElsewhere ? 2000 : retryMs) }).catch(ignore);
  }

  async #set(id: string, change: Partial<ServedRun>): Promise<void> {
    await this.#table.update(id, { set: change }, [exists]);
  }
}
