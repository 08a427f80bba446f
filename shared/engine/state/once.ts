import type { StepError } from '../../contract/run.ts';
import { asError, StepwrightError } from '../../core/errors.ts';
import { jsonBytes, type Json } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import type { Secrets } from '../../credentials/secrets.ts';
import type { OnceEntry, OnceKeys } from '../../storage/once.ts';
import { expandName, type Scopes } from '../../workflow/expressions/templates.ts';
import type { Lease } from './lease.ts';

/** A script is not started, for a reason that no fallback or retry can fix. */
export class ScriptNotRun extends StepwrightError {
  readonly details: Pick<StepError, 'runId' | 'result'>;

  constructor(name: string, message: string, details: ScriptNotRun['details'] = {}) {
    super(name, message);
    this.details = details;
  }
}

/** The `once` key of one step. */
export class StepOnce {
  readonly #keys: OnceKeys;
  readonly #secrets: Secrets;
  readonly #takenBy: { runId: string; node: string };
  /** Names the step. It is the same if the step is run again, which happens only if it had not acted. */
  readonly #owner: string;
  #key: string | undefined;

  constructor(keys: OnceKeys, secrets: Secrets, { store, flow }: Lease) {
    this.#keys = keys;
    this.#secrets = secrets;
    this.#takenBy = { runId: store.id, node: flow.node };
    this.#owner = `${store.id}/${store.flowId}/${flow.seq}/${flow.restarts ?? 0}/${Number(!!flow.closing)}`;
  }

  /** Throws `ScriptNotRun` unless the script may run. `template` is the node's `once`. */
  async take(template: string | undefined, scopesFor: (template: Json) => Promise<Scopes>): Promise<void> {
    if (template === undefined) return;
    const key = this.#secrets.mask(expandKey(template, await scopesFor(template)));
    const first = await this.#keys.take(key, this.#owner, this.#takenBy);
    this.#key = first ? undefined : key;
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

  find(key: string): Promise<OnceEntry | undefined> {
    return this.#keys.find(this.#secrets.mask(key).normalize('NFC'));
  }

  async markDone(result: Json | undefined): Promise<void> {
    if (this.#key === undefined) return;
    const shown = this.#secrets.mask(result ?? null);
    await this.#keys.settle(this.#key, this.#owner, 'done', jsonBytes(shown) <= limits.onceResultBytes ? shown : null);
  }

  /** For a script that knows that it has changed nothing. */
  async release(): Promise<void> {
    if (this.#key === undefined) throw new TypeError('This step has no once key to release. Give its node one.');
    await this.releaseIfHeld();
  }

  async releaseIfHeld(): Promise<void> {
    if (this.#key !== undefined) await this.#keys.settle(this.#key, this.#owner, 'released');
  }
}

function expandKey(template: string, scopes: Scopes): string {
  try {
    return expandName('once', template, scopes);
  } catch (error) {
    throw new ScriptNotRun('InvalidInput', asError(error).message);
  }
}
