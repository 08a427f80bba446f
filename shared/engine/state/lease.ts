import { randomUUID } from 'node:crypto';
import { backOff, Serial } from '../../core/async.ts';
import { ignore, ConflictError } from '../../core/errors.ts';
import type { Clause } from '../../storage/ports.ts';
import type { FlowItem } from '../../storage/run-items.ts';
import type { RunStore } from '../../storage/run-store.ts';
import type { Processes, Stores } from './services.ts';
import { LeaseLost, Marked } from './stops.ts';

const leaseMs = 30_000;
const renewMs = 5_000;

export class HeldError extends ConflictError {
  constructor(id: string, process: string | undefined) {
    super(`The run ${id} is being run by a live process (${process}). Wait for it, or stop it with "cancel ${id}".`);
  }
}

export function isHeld({ holderProcess, leaseUntil = 0 }: FlowItem, processes: Processes): boolean {
  const state = holderProcess === undefined ? 'dead' : processes.stateOf(holderProcess);
  return state === 'alive' || (state === 'unknown' && leaseUntil > Date.now());
}

/** The right to run a flow. Every write to the flow's item goes through here, and fails once the right is lost. */
export class Lease implements AsyncDisposable {
  readonly #store: RunStore;
  readonly #isMine: Clause;
  readonly #turns = new Serial();
  #stopped = new AbortController();
  readonly #heartbeat: NodeJS.Timeout;
  #flow: FlowItem;

  private constructor(store: RunStore, flow: FlowItem, holder: string, cancelCheckMs: number) {
    this.#store = store;
    this.#flow = flow;
    this.#isMine = { field: 'holder', equals: holder };
    // A beat that fails is made up for by the next, or by `confirm`.
    this.#heartbeat = setInterval(() => this.#turns.isIdle && void this.refresh().catch(ignore), cancelCheckMs);
  }

  static async take(store: RunStore, { processes, cancelCheckMs, leaseWaitMs = 0 }: Stores): Promise<Lease> {
    const holder = randomUUID();
    const giveUpAt = Date.now() + leaseWaitMs;
    for (let tries = 0; ; await backOff(tries++)) {
      let flow: FlowItem | undefined = await store.flow();
      // It is ours already if the last try succeeded and its reply was lost.
      if (flow.holder !== holder && !isHeld(flow, processes)) {
        const set = { holder, holderProcess: processes.self, leaseUntil: Date.now() + leaseMs };
        flow = await store.updateFlow({ set }, hasTheSameLease(flow));
      }
      if (flow?.holder === holder) return new Lease(store, flow, holder, cancelCheckMs);
      if (flow && Date.now() >= giveUpAt) throw new HeldError(store.id, flow.holderProcess);
    }
  }

  get flow(): FlowItem {
    return this.#flow;
  }

  /** Aborts when the lease is lost, or the flow is marked to end. */
  get signal(): AbortSignal {
    return this.#stopped.signal;
  }

  update(set: Partial<FlowItem>): Promise<FlowItem> {
    return this.#turns.run(() => this.#write(set));
  }

  /** Reads what others have written to the flow's item, and renews the lease if that is due. */
  refresh(): Promise<FlowItem> {
    return this.#turns.run(async () => {
      return this.#remainingMs() <= leaseMs - renewMs ? this.#write({}) : this.#heed(await this.#store.findFlow());
    });
  }

  /** A process that was suspended may no longer hold the lease, and must find out before it acts. */
  async confirm(): Promise<void> {
    if (this.#remainingMs() < renewMs) await this.update({});
    this.signal.throwIfAborted();
  }

  /** False, with the lease kept, if a clause does not hold. */
  release(set: Partial<FlowItem> = {}, clauses: Clause[] = []): Promise<boolean> {
    return this.#turns.run(async () => {
      const free = { ...set, holder: undefined, holderProcess: undefined, leaseUntil: undefined };
      const flow = await this.#store.updateFlow({ set: free }, [this.#isMine, ...clauses]);
      // A release whose reply was lost is refused on its second try, with the lease gone.
      const isReleased = flow !== undefined || (await this.#store.findFlow())?.holder !== this.#flow.holder;
      if (isReleased) this.#lose();
      return isReleased;
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    clearInterval(this.#heartbeat);
    if (!(this.signal.reason instanceof LeaseLost)) await this.release();
  }

  async #write(set: Partial<FlowItem>): Promise<FlowItem> {
    // A request that timed out can still arrive, and must not undo a later step. A retry of this one must pass.
    const steps = new Set([this.#flow.seq, set.seq ?? this.#flow.seq]);
    const isOfThisStep = { anyOf: [...steps].map((seq) => ({ field: 'seq', equals: seq })) };
    const change = { set: { ...set, leaseUntil: Date.now() + leaseMs } };
    return this.#heed(await this.#store.updateFlow(change, [this.#isMine, isOfThisStep]));
  }

  #remainingMs(): number {
    return (this.#flow.leaseUntil ?? 0) - Date.now();
  }

  #heed(flow: FlowItem | undefined): FlowItem {
    if (!flow || flow.holder !== this.#flow.holder) throw this.#lose();
    const marked = Marked.on(flow);
    if (marked) this.#stopped.abort(marked);
    // The flow has obeyed its mark, and goes on with `finally`.
    else if (this.signal.reason instanceof Marked) this.#stopped = new AbortController();
    return (this.#flow = flow);
  }

  #lose(): LeaseLost {
    const lost = new LeaseLost();
    clearInterval(this.#heartbeat);
    this.#stopped.abort(lost);
    return lost;
  }
}

function hasTheSameLease({ holder, leaseUntil = 0 }: FlowItem): Clause[] {
  if (!holder) return [{ field: 'holder', exists: false }];
  return [
    { field: 'holder', equals: holder },
    { field: 'leaseUntil', equals: leaseUntil },
  ];
}
