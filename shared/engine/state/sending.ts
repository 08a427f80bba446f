import type { Sending } from '../../storage/flow-items.ts';
import type { ItemLedger } from './item-ledger.ts';
import { KeyTaken } from './stops.ts';

/** One step's part in sending an item. A node that is idempotent has none. */
export class StepSending {
  readonly #ledger: ItemLedger;
  readonly #sending: Sending;
  readonly #refused = new AbortController();
  /** Resolves to whether this is the item's first step to act. */
  #acting: Promise<boolean> | undefined;

  constructor(ledger: ItemLedger, sending: Sending) {
    this.#ledger = ledger;
    this.#sending = sending;
  }

  /** Aborts if someone else has the key. A script could catch the error of its call, and go on as if it had sent. */
  get signal(): AbortSignal {
    return this.#refused.signal;
  }

  get hasActed(): boolean {
    return this.#acting !== undefined;
  }

  get keyIfActed(): string | undefined {
    const { key, index } = this.#sending;
    return this.hasActed ? (key ?? `item ${index}`) : undefined;
  }

  async beforeActing(): Promise<void> {
    this.#acting ??= this.#ledger.beforeActing(this.#sending);
    await this.#acting.catch((error: unknown) => {
      if (error instanceof KeyTaken) this.#refused.abort(error);
      throw error;
    });
  }

  /** A script can speak only for its own step, so the item stays sent if an earlier step has acted. */
  async release(): Promise<void> {
    if (!(await this.#acting)) return;
    await this.#ledger.undoActing(this.#sending);
    this.#acting = undefined;
  }
}
