import type { StepError } from '../../contract/run.ts';
import { asError, StepwrightError } from '../../core/errors.ts';
import { jsonBytes, type Json } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import type { Secrets } from '../../credentials/secrets.ts';
import type { KeyOwner, OnceEntry, OnceKeys } from '../../storage/once.ts';
import { expandName, type Scopes } from '../../workflow/expressions/templates.ts';
import { isUnderWay, sendingOf, stepOwnerOf } from './key-owners.ts';
import type { Lease } from './lease.ts';
import type { Stores } from './services.ts';

/** A script is not started, for a reason that no fallback or retry can fix. */
export class ScriptNotRun extends StepwrightError {
  readonly details: Pick<StepError, 'runId' | 'result'>;

  constructor(name: string, message: string, details: ScriptNotRun['details'] = {}) {
    super(name, message);
    this.details = details;
  }
}

/** The `once` key of one step. It is reserved before the script starts, and confirmed before the first outward call. */
export class StepOnce {
  readonly #keys: OnceKeys;
  readonly #stores: Stores;
  readonly #secrets: Secrets;
  readonly #step: KeyOwner;
  readonly #itemKey: string | null | undefined;
  #held: { key: string; state: 'reserved' | 'confirmed' | 'released' } | undefined;

  constructor(keys: OnceKeys, stores: Stores, secrets: Secrets, { store, flow }: Lease) {
    this.#keys = keys;
    this.#stores = stores;
    this.#secrets = secrets;
    this.#step = { owner: stepOwnerOf(store, flow), runId: store.id, node: flow.node };
    this.#itemKey = sendingOf(store, flow)?.key;
  }

  /** The key, if the step has acted under it. Running the step again could then submit twice. */
  get confirmedKey(): string | undefined {
    return this.#held?.state === 'confirmed' ? this.#held.key : undefined;
  }

  /** Throws `ScriptNotRun` unless the script may run. `template` is the node's `once`. */
  async reserve(template: string | undefined, scopesFor: (template: Json) => Promise<Scopes>): Promise<void> {
    if (template === undefined) return;
    const key = this.#secrets.mask(expandKey(template, await scopesFor(template)));
    // The item takes this key itself, and the step would only stand in its way.
    if (key === this.#itemKey) return;
    await this.#take(key, true);
    this.#held = { key, state: 'reserved' };
  }

  /** From here on, the key stays taken whatever happens to the step. */
  async confirm(): Promise<void> {
    const held = this.#held;
    if (held?.state !== 'reserved') return;
    await this.#take(held.key, undefined);
    held.state = 'confirmed';
  }

  find(key: string): Promise<OnceEntry | undefined> {
    return this.#keys.find(this.#secrets.mask(key).normalize('NFC'));
  }

  async markDone(result: Json | undefined): Promise<void> {
    if (!this.#held || this.#held.state === 'released') return;
    const shown = this.#secrets.mask(result ?? null);
    const kept = jsonBytes(shown) <= limits.onceResultBytes ? shown : null;
    await this.#keys.settle(this.#held.key, this.#step.owner, 'done', kept);
    this.#held.state = 'confirmed';
  }

  /** For a script that knows that it has changed nothing. */
  async release(): Promise<void> {
    if (!this.#held && this.#itemKey === undefined)
      throw new TypeError('This step has no once key to release. Give its node one.');
    await this.releaseIfHeld();
  }

  async releaseIfHeld(): Promise<void> {
    if (!this.#held) return;
    this.#held.state = 'released';
    await this.#keys.settle(this.#held.key, this.#step.owner, 'released');
  }

  async #take(key: string, isReserved: true | undefined): Promise<void> {
    const first = await this.#keys.take(key, { ...this.#step, isReserved }, (owner) => this.#isUnderWay(owner));
    if (!first) return;
    const { runId, result } = first;
    if (first.state === 'done')
      throw new ScriptNotRun('AlreadyDone', `"${key}" was done by the run ${runId}.`, { runId, result });
    throw new ScriptNotRun(
      'OutcomeUnknown',
      `The run ${runId} began "${key}", and has not finished it. Check on the site what it did. If it did nothing, free the key with "once forget".`,
      { runId },
    );
  }

  async #isUnderWay(owner: string): Promise<boolean> {
    const [runId, flowId] = owner.split('/');
    // A flow runs one step at a time, so any other step of this flow is over.
    return !this.#step.owner.startsWith(`${runId}/${flowId}/`) && isUnderWay(this.#stores, owner);
  }
}

function expandKey(template: string, scopes: Scopes): string {
  try {
    return expandName('once', template, scopes);
  } catch (error) {
    throw new ScriptNotRun('InvalidInput', asError(error).message);
  }
}
