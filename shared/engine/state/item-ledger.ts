// Keeps each item's status and its key in step with what has happened. Every write here is safe to repeat.
import type { ItemStatus } from '../../contract/items.ts';
import { backOff } from '../../core/async.ts';
import { jsonBytes, type Json } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import type { ItemInHand, Sending } from '../../storage/flow-items.ts';
import type { ItemChange, ItemState, WrittenItem } from '../../storage/items.ts';
import type { HeldKey, OnceKeys } from '../../storage/once.ts';
import { RunStore } from '../../storage/run-store.ts';
import type { EventLog } from './event-log.ts';
import { isUnderWay } from './key-owners.ts';
import type { Stores } from './services.ts';
import { settleItemsOfKey } from './settle.ts';
import { KeyTaken } from './stops.ts';

/** How an item's path has ended. Its texts and its result are masked. */
export type Verdict =
  | { kind: 'done'; result: Json }
  | { kind: 'rejected'; reason: string; result: Json }
  | { kind: 'error'; reason: string; isLastAttempt: boolean };

/** The path that an item needs next. A `check` is about the claim of whoever holds the key now. */
export type Work = { path: 'flow' } | { path: 'check'; keyOwner: string | undefined } | { path: undefined };

/** An item's state, and who has its key. `isBusy` says that the holder is still at work on it. */
export interface Standing {
  state: ItemState;
  holder?: HeldKey | undefined;
  isBusy: boolean;
}

interface Held {
  index: number;
  item: ItemInHand;
}

interface LedgerOptions {
  stores: Stores;
  store: RunStore;
  keys: OnceKeys;
  events: EventLog;
  isRehearsal: boolean;
  node: string;
}

const finalStatuses = new Set<ItemStatus>(['done', 'rejected', 'skipped', 'rehearsed']);
const free = { hasActed: undefined, runId: undefined, result: undefined };

export const cutOffReason = 'The run stopped after this item had been sent, and before it was confirmed.';

export class ItemLedger {
  readonly #options: LedgerOptions;

  constructor(options: LedgerOptions) {
    this.#options = options;
  }

  /** Takes the key, and notes that the item may reach the site. Returns false if it had acted before. */
  async beforeActing(sending: Sending): Promise<boolean> {
    const { index, key, attempts } = sending;
    if (key !== null && !(await this.#take(sending, key))) throw new KeyTaken(key);
    let isFirst = false;
    await this.#options.store.items.change(index, ({ hasActed, status }) => {
      isFirst = !hasActed;
      return hasActed && status === 'pending' ? undefined : { ...free, status: 'pending', hasActed: true, attempts };
    });
    return isFirst;
  }

  /** For a script that knows that it has changed nothing. */
  async undoActing({ index, key, owner }: Sending): Promise<void> {
    await this.#options.store.items.change(index, () => ({ hasActed: undefined }));
    if (key !== null) await this.#options.keys.settle(key, owner, 'released');
  }

  /** A reason goes into the results file, whose readers may not reach the runs of another workflow or profile. */
  async #nameOf({ runId }: HeldKey): Promise<string> {
    const { store, stores } = this.#options;
    const [own, other] = await Promise.all([store.run(), new RunStore(stores.storage, runId).findRun()]);
    if (other && other.workflow !== own.workflow) return 'a run of another workflow with the same id';
    return other && other.profile !== own.profile ? 'a run with another profile' : `the run ${runId}`;
  }

  async standingOf(index: number, key: string | null, signal: AbortSignal): Promise<Standing> {
    const { items } = this.#options.store;
    const seen = items.lastSeen(index);
    // Nobody changes a final status, so an item that has just ended is not read again.
    if (seen && finalStatuses.has(seen.status)) return { state: seen, isBusy: false };
    const [state, holding] = await Promise.all([items.state(index), this.#holderOf(key, signal)]);
    return { state, ...holding };
  }

  /** Brings the item's status up to date with its key, which other runs and people can change. */
  async workFor(
    held: Held,
    { state, holder, isBusy }: Standing,
    hasCheck: boolean,
  ): Promise<Work & { status: ItemStatus }> {
    const [{ store, keys }, { index, item }] = [this.#options, held];
    if (finalStatuses.has(state.status)) return { path: undefined, status: state.status };
    const sender = holder?.items?.[0];
    const isOurs = sender?.runId === store.id && sender.index === index;

    if (holder?.state === 'done') {
      const done = isOurs
        ? { status: 'done' as const, reason: undefined }
        : { status: 'skipped' as const, reason: `It was done by ${await this.#nameOf(holder)}.`, runId: holder.runId };
      const result = await store.values.write(holder.result);
      return { path: undefined, status: (await this.#change(held, () => ({ ...done, result }))).status };
    }
    if (state.hasActed || (holder && !isOurs)) {
      if (holder && !isOurs) await keys.addItem(holder, { runId: store.id, index });
      const why =
        holder && !isOurs
          ? { reason: reasonOf(await this.#nameOf(holder), isBusy), runId: holder.runId }
          : { reason: cutOffReason };
      await this.#change(held, ({ status }) => (status === 'unknown' ? undefined : { status: 'unknown', ...why }));
      // A look-up could miss what is being sent at this moment.
      const mayCheck = hasCheck && !item.isChecked && !isBusy;
      return mayCheck
        ? { path: 'check', keyOwner: holder?.owner, status: 'unknown' }
        : { path: undefined, status: 'unknown' };
    }

    // The process died between taking the key and noting that, and so before the outward call.
    if (holder) await keys.settle(holder.key, holder.owner, 'released');
    const status = item.attempts < item.maxAttempts ? 'pending' : 'failed';
    if (status !== state.status) await this.#change(held, () => ({ ...free, status }));
    return { path: status === 'pending' ? 'flow' : undefined, status };
  }

  /** Notes how the item's own path has ended. */
  async end(held: Held, sending: Sending, verdict: Verdict): Promise<void> {
    const [{ store, isRehearsal }, { attempts }] = [this.#options, sending];
    const result = verdict.kind === 'error' ? undefined : await store.values.write(verdict.result);
    const written = await store.items.write(held.index, ({ status, hasActed }) => {
      if (verdict.kind === 'done')
        return { status: isRehearsal ? 'rehearsed' : 'done', reason: undefined, result, attempts };
      if (verdict.kind === 'rejected') return { ...free, status: 'rejected', reason: verdict.reason, result, attempts };
      // The item had ended, and the process died before it could commit its last step.
      if (finalStatuses.has(status)) return undefined;
      return {
        status: hasActed ? 'unknown' : failedOrPending(verdict.isLastAttempt),
        reason: verdict.reason,
        attempts,
      };
    });
    await Promise.all([this.#count(held, written), this.#closeKey(held, sending, written.state, verdict)]);
  }

  async #closeKey(held: Held, sending: Sending, state: ItemState, verdict: Verdict): Promise<void> {
    const [{ store, keys }, { key, owner }] = [this.#options, sending];
    if (key === null) return;
    if (state.status === 'rejected') await keys.settle(key, owner, 'released');
    // An item of idempotent nodes alone takes its key only now.
    else if (state.status === 'done' && (state.hasActed || (await this.#take(sending, key)))) {
      const kept = verdict.kind === 'done' ? verdict.result : state.result && (await store.values.read(state.result));
      await this.#settleKey(held, owner, { as: 'done', result: kept ?? null });
    }
  }

  /** The item could not be tried, because `setup` has failed. */
  async noteFailedSetup(held: Held, reason: string, isLastAttempt: boolean): Promise<void> {
    await this.#change(held, () => ({ status: failedOrPending(isLastAttempt), reason, attempts: held.item.attempts }));
  }

  /** The look-up has found the item on the site. */
  async noteFound(held: Held, result: Json): Promise<void> {
    const reason = 'The check found it on the site.';
    await this.#settleKey(held, held.item.keyOwner, { as: 'done', result, reason });
    const stored = await this.#options.store.values.write(result);
    await this.#change(held, () => ({ status: 'done', reason, result: stored }));
  }

  async noteNotFound(held: Held): Promise<void> {
    const { attempts, maxAttempts, keyOwner } = held.item;
    const note = 'The check did not find it on the site.';
    await this.#settleKey(held, keyOwner, { as: 'free', reason: note });
    await this.#change(held, ({ status, reason }) => {
      const freed = { ...free, status: failedOrPending(attempts >= maxAttempts), reason: `${reason} ${note}` };
      return status === 'unknown' ? freed : undefined;
    });
  }

  async noteInconclusive(held: Held, why: string): Promise<void> {
    const { items } = this.#options.store;
    const marker = ' The check could not tell: ';
    await items.change(held.index, ({ status, reason = '' }) =>
      status === 'unknown' ? { reason: `${reason.split(marker)[0]}${marker}${why}` } : undefined,
    );
  }

  async #take({ index, owner }: Sending, key: string): Promise<boolean> {
    const { stores, store, keys, node } = this.#options;
    const runId = store.id;
    const taker = { owner, runId, node, items: [{ runId, index }] };
    return (await keys.take(key, taker, (other) => isUnderWay(stores, other))) === undefined;
  }

  /** Waits a while for a holder that is at work on the key, since its outcome decides this item's. */
  async #holderOf(key: string | null, signal: AbortSignal): Promise<Omit<Standing, 'state'>> {
    const { stores, store, keys } = this.#options;
    const giveUpAt = store.clock.now() + limits.busyKeyWaitMs;
    for (let tries = 0; ; await backOff(tries++)) {
      signal.throwIfAborted();
      const holder = key === null ? undefined : await keys.holderOf(key);
      if (!holder || holder.state === 'done') return { holder, isBusy: false };
      const isBusy = await isUnderWay(stores, holder.owner);
      if (isBusy && store.clock.now() < giveUpAt) continue;
      // The holder may have finished between the two reads.
      const again = await keys.holderOf(holder.key);
      if (again?.owner === holder.owner && again.state === 'unknown')
        return { holder: again.isReserved && !isBusy ? undefined : again, isBusy };
    }
  }

  async #settleKey(
    { index, item: { key } }: Held,
    owner: string | undefined,
    outcome: Parameters<typeof settleItemsOfKey>[2],
  ): Promise<void> {
    if (key === null || owner === undefined) return;
    const { stores, store, keys } = this.#options;
    const kept = outcome.as === 'done' && jsonBytes(outcome.result) <= limits.onceResultBytes ? outcome.result : null;
    const items = await keys.settle(key, owner, outcome.as === 'done' ? 'done' : 'released', kept);
    const others = items?.filter((other) => other.runId !== store.id || other.index !== index);
    await settleItemsOfKey(stores.storage, others ?? [], outcome);
  }

  async #change(held: Held, change: ItemChange): Promise<ItemState> {
    const written = await this.#options.store.items.write(held.index, change);
    await this.#count(held, written);
    return written.state;
  }

  async #count({ index, item: { line, key } }: Held, written: WrittenItem): Promise<void> {
    const { store, events, node } = this.#options;
    const counts = await store.items.count(written);
    const { status, reason = null } = written.state;
    if (counts && status !== 'pending')
      events.emit({ type: 'item.ended', node, item: index, line, key, status, reason, items: counts });
  }
}

function failedOrPending(isLastAttempt: boolean): ItemStatus {
  return isLastAttempt ? 'failed' : 'pending';
}

function reasonOf(run: string, isBusy: boolean): string {
  const subject = run.charAt(0).toUpperCase() + run.slice(1);
  return isBusy ? `${subject} is sending it.` : `${subject} sent it, and did not see it confirmed.`;
}
