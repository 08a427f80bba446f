import { randomUUID } from 'node:crypto';
import { backOff, Serial } from '../../core/async.ts';
import { ConflictError, ignore } from '../../core/errors.ts';
import {
  valuesDroppedBy,
  type BrowserState,
  type FlowItem,
  type LeaseState,
  type MailboxState,
  type StopRequest,
} from '../../storage/flow-items.ts';
import type { Clause } from '../../storage/ports.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { BackgroundWrites } from './background-writes.ts';
import type { LeaseTimings, Stores } from './services.ts';
import { LeaseLost, StopRequested } from './stops.ts';
import type { StateChange } from './transitions.ts';

export class HeldError extends ConflictError {
  constructor(id: string, process: string | undefined) {
    super(`The run ${id} is being run by a live process (${process}). Wait for it, or stop it with "cancel ${id}".`);
  }
}

export function isHeld(
  { holderProcess, leaseUntil = 0 }: LeaseState,
  { processes, storage }: Pick<Stores, 'processes' | 'storage'>,
): boolean {
  const state = holderProcess === undefined ? 'dead' : processes.stateOf(holderProcess);
  return state === 'alive' || (state === 'unknown' && leaseUntil > storage.clock.now());
}

/** The exclusive right to run a flow. The holder's writes to the flow's item go through here, and fail once it is lost. */
export class Lease implements AsyncDisposable {
  readonly store: RunStore;
  readonly background = new BackgroundWrites();
  readonly #timings: LeaseTimings;
  readonly #isMine: Clause;
  readonly #requests = new Serial();
  readonly #heartbeat: Disposable;
  readonly #readers = new Set<() => void>();
  readonly #lost = new AbortController();
  #stopped = new AbortController();
  #flow: FlowItem;

  private constructor(store: RunStore, flow: FlowItem, holder: string, timings: LeaseTimings) {
    this.store = store;
    this.#flow = flow;
    this.#timings = timings;
    this.#isMine = { field: 'holder', equals: holder };
    // If a refresh fails, the next one or `confirm` makes up for it.
    const refresh = (): unknown => this.#requests.isIdle && this.refresh().catch(ignore);
    this.#heartbeat = store.clock.every(timings.refreshMs, refresh);
  }

  static async take(store: RunStore, stores: Stores): Promise<Lease> {
    const [holder, { clock }, { leaseTimings }] = [randomUUID(), store, stores];
    const giveUpAt = clock.now() + (stores.leaseWaitMs ?? 0);
    for (let tries = 0; ; await backOff(tries++)) {
      let flow: FlowItem | undefined = await store.flow();
      // The lease is ours already if the last try succeeded and its reply was lost.
      if (flow.holder !== holder && !isHeld(flow, stores)) {
        const set = { holder, holderProcess: stores.processes.self, leaseUntil: clock.now() + leaseTimings.lastsMs };
        flow = await store.updateFlow({ set }, leaseIsUnchanged(flow));
      }
      if (flow?.holder === holder) return new Lease(store, flow, holder, leaseTimings);
      if (flow && clock.now() >= giveUpAt) throw new HeldError(store.id, flow.holderProcess);
    }
  }

  get flow(): FlowItem {
    return this.#flow;
  }

  /** Aborts when the lease is lost, or when someone asks the flow to stop. */
  get signal(): AbortSignal {
    return this.#stopped.signal;
  }

  /** Aborts when the lease is lost or released. */
  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  /** Returns undefined while the lease is sure to be ours. Otherwise it finds out, and rejects if it is lost. */
  check(): Promise<void> | undefined {
    if (this.lost.aborted) return Promise.reject(new LeaseLost());
    return this.#remainingMs() < this.#timings.renewMs ? this.apply() : undefined;
  }

  /** Calls `listener` each time that the flow's item has been read or written, and so at least at each refresh. */
  onRead(listener: () => void): Disposable {
    this.#readers.add(listener);
    return { [Symbol.dispose]: () => void this.#readers.delete(listener) };
  }

  /** Makes all the changes in one conditional write. The values that it replaces are discarded in the background. */
  apply(...changes: (StateChange | Partial<BrowserState> | MailboxState | StopRequest | undefined)[]): Promise<void> {
    return this.#requests.run(async () => {
      const before = this.#flow;
      const after = await this.#write(Object.assign({}, ...changes) as Partial<FlowItem>);
      for (const stored of valuesDroppedBy(before, after))
        this.background.start(() => this.store.values.discard(stored));
    });
  }

  /** Reads what others have written to the flow's item, and renews the lease if that is due. */
  refresh(): Promise<FlowItem> {
    return this.#requests.run(async () => {
      const { lastsMs, renewMs } = this.#timings;
      return this.#remainingMs() <= lastsMs - renewMs ? this.#write({}) : this.#accept(await this.store.findFlow());
    });
  }

  /** Call this before acting, because a process that was suspended may no longer hold the lease. */
  async confirm(): Promise<void> {
    if (this.#remainingMs() < this.#timings.renewMs) await this.apply();
    this.signal.throwIfAborted();
  }

  /** Returns false, and keeps the lease, if one of the clauses does not hold. */
  release(set: MailboxState = {}, clauses: Clause[] = []): Promise<boolean> {
    return this.#requests.run(async () => {
      const free = { ...set, holder: undefined, holderProcess: undefined, leaseUntil: undefined };
      const flow = await this.store.updateFlow({ set: free }, [this.#isMine, ...clauses]);
      // If the reply to a release was lost, its retry is refused, though the lease is gone.
      const isReleased = flow !== undefined || (await this.store.findFlow())?.holder !== this.#flow.holder;
      if (isReleased) this.#lose();
      return isReleased;
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    try {
      await this.background.finish();
    } finally {
      this.#heartbeat[Symbol.dispose]();
      if (!(this.signal.reason instanceof LeaseLost)) await this.release();
    }
  }

  async #write(set: Partial<FlowItem>): Promise<FlowItem> {
    // A request that timed out can still arrive, and must not undo a later step. A retry of this one must pass.
    const steps = new Set([this.#flow.seq, set.seq ?? this.#flow.seq]);
    const isOfThisStep = { anyOf: [...steps].map((seq) => ({ field: 'seq', equals: seq })) };
    const change = { set: { ...set, leaseUntil: this.store.clock.now() + this.#timings.lastsMs } };
    return this.#accept(await this.store.updateFlow(change, [this.#isMine, isOfThisStep]));
  }

  #remainingMs(): number {
    return (this.#flow.leaseUntil ?? 0) - this.store.clock.now();
  }

  /** Takes in the item as the store has just returned it. */
  #accept(flow: FlowItem | undefined): FlowItem {
    if (!flow || flow.holder !== this.#flow.holder) throw this.#lose();
    const request = StopRequested.on(flow);
    if (request) this.#stopped.abort(request);
    // The flow has obeyed the request, and now runs `finally`.
    else if (this.signal.reason instanceof StopRequested) this.#stopped = new AbortController();
    this.#flow = flow;
    for (const listener of this.#readers) listener();
    return flow;
  }

  #lose(): LeaseLost {
    const lost = new LeaseLost();
    this.#heartbeat[Symbol.dispose]();
    this.#stopped.abort(lost);
    this.#lost.abort(lost);
    return lost;
  }
}

function leaseIsUnchanged({ holder, leaseUntil = 0 }: LeaseState): Clause[] {
  if (!holder) return [{ field: 'holder', exists: false }];
  return [
    { field: 'holder', equals: holder },
    { field: 'leaseUntil', equals: leaseUntil },
  ];
}
