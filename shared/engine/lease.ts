import { randomUUID } from 'node:crypto';
import { Serial } from '../core/async.ts';
import { ignore, InputError } from '../core/errors.ts';
import type { Clause } from '../storage/ports.ts';
import type { FlowItem } from '../storage/run-items.ts';
import type { RunStore } from '../storage/run-store.ts';
import type { Processes, Services } from './services.ts';
import { Cancelled, LeaseLost } from './stops.ts';

const leaseMs = 30_000;
const renewMs = 5_000;

export class HeldError extends InputError {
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
  readonly #mine: Clause[];
  readonly #writes = new Serial();
  readonly #stopped = new AbortController();
  readonly #heartbeat: NodeJS.Timeout;
  #flow: FlowItem;

  private constructor(store: RunStore, flow: FlowItem, holder: string, cancelCheckMs: number) {
    this.#store = store;
    this.#flow = flow;
    this.#mine = [{ field: 'holder', equals: holder }];
    // A beat that fails is made up for by the next, or by `confirm`.
    this.#heartbeat = setInterval(() => void this.#beat().catch(ignore), cancelCheckMs);
  }

  static async take(store: RunStore, { processes, cancelCheckMs }: Services): Promise<Lease> {
    const holder = randomUUID();
    for (;;) {
      const seen = await store.flow();
      if (isHeld(seen, processes)) throw new HeldError(store.id, seen.holderProcess);
      const unchanged: Clause[] = seen.holder
        ? [
            { field: 'holder', equals: seen.holder },
            { field: 'leaseUntil', equals: seen.leaseUntil ?? 0 },
          ]
        : [{ field: 'holder', exists: false }];
      const set = { holder, holderProcess: processes.self, leaseUntil: Date.now() + leaseMs };
      const flow = await store.updateFlow({ set }, unchanged);
      if (flow) return new Lease(store, flow, holder, cancelCheckMs);
    }
  }

  get flow(): FlowItem {
    return this.#flow;
  }

  /** Aborts when the lease is lost or a cancel is requested. */
  get signal(): AbortSignal {
    return this.#stopped.signal;
  }

  update(set: Partial<FlowItem>): Promise<FlowItem> {
    return this.#writes.run(async () => {
      const flow = await this.#store.updateFlow({ set: { ...set, leaseUntil: Date.now() + leaseMs } }, this.#mine);
      return (this.#flow = this.#heed(flow));
    });
  }

  /** A process that was suspended may no longer hold the lease, and must find out before it acts. */
  async confirm(): Promise<void> {
    if (this.#remainingMs() < renewMs) await this.update({});
    this.signal.throwIfAborted();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    clearInterval(this.#heartbeat);
    const set = { holder: undefined, holderProcess: undefined, leaseUntil: undefined };
    await this.#writes.run(() => this.#store.updateFlow({ set }, this.#mine));
  }

  async #beat(): Promise<void> {
    if (this.#remainingMs() <= leaseMs - renewMs) await this.update({});
    else this.#heed(await this.#store.flow());
  }

  #remainingMs(): number {
    return (this.#flow.leaseUntil ?? 0) - Date.now();
  }

  #heed(flow: FlowItem | undefined): FlowItem {
    if (!flow || flow.holder !== this.#flow.holder) {
      this.#stopped.abort(new LeaseLost());
      throw new LeaseLost();
    }
    if (flow.cancelRequested) this.#stopped.abort(Cancelled.byUser());
    return flow;
  }
}
