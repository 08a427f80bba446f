import { asError, StepwrightError } from '../../core/errors.ts';
import { jsonBytes, type Json } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { OnceKeys } from '../../storage/once.ts';
import type { StepError } from '../../storage/run-items.ts';
import type { BrowserNode, ScriptNode } from '../../workflow/model/graph.ts';
import { expandName } from '../../workflow/expressions/templates.ts';
import type { Flow } from '../step/flow.ts';
import { scopesFor } from '../scopes.ts';

/** A script is not run, for a reason that no fallback or retry can mend. */
export class Refused extends StepwrightError {
  readonly details: Pick<StepError, 'runId' | 'result'>;

  constructor(name: string, message: string, details: Refused['details'] = {}) {
    super(name, message);
    this.details = details;
  }
}

/** The `once` key of a flow's current step. */
export class FlowOnce {
  readonly #flow: Flow;
  #held: { key: string; owner: string } | undefined;

  constructor(flow: Flow) {
    this.#flow = flow;
  }

  get keys(): OnceKeys {
    return new OnceKeys(this.#flow.services.storage, this.#flow.workflow.name);
  }

  /** Throws a `Refused` unless the node's script may run. */
  async take({ once, key: node }: BrowserNode | ScriptNode): Promise<void> {
    if (once === undefined) return;
    const { store, secrets } = this.#flow;
    const key = secrets.mask(await this.#expand(once));
    const first = await this.keys.take(key, this.#owner, { runId: store.id, node });
    this.#held = first ? undefined : { key, owner: this.#owner };
    if (!first) return;
    const { runId, result } = first;
    if (first.state === 'done')
      throw new Refused('AlreadyDone', `"${key}" was done by the run ${runId}.`, { runId, result });
    throw new Refused(
      'OutcomeUnknown',
      `The run ${runId} began "${key}", and has not finished it. See on the site what it did. If it did nothing, use "once forget".`,
      { runId },
    );
  }

  async markDone(result: Json | undefined): Promise<void> {
    const shown = this.#flow.secrets.mask(result ?? null);
    await this.#settle('done', this.#isHeld && jsonBytes(shown) <= limits.onceResultBytes ? shown : null);
  }

  async release(): Promise<void> {
    if (!this.#isHeld) throw new TypeError('This step has no once key to release. Give its node one.');
    await this.#settle('released');
  }

  /** For a step that goes elsewhere before it has acted. */
  giveBack(): Promise<void> {
    return this.#settle('released');
  }

  /** The same for a step that is run again, which it is only if it had not acted. */
  get #owner(): string {
    const { store, state } = this.#flow;
    return `${store.id}/${store.flowId}/${state.seq}/${state.restarts ?? 0}/${Number(!!state.closing)}`;
  }

  get #isHeld(): boolean {
    return this.#held?.owner === this.#owner;
  }

  async #settle(state: 'done' | 'released', result?: Json): Promise<void> {
    if (this.#held && this.#isHeld) await this.keys.settle(this.#held.key, this.#held.owner, state, result);
  }

  async #expand(template: string): Promise<string> {
    const scopes = await scopesFor(this.#flow, template);
    try {
      return expandName('once', template, scopes);
    } catch (error) {
      throw new Refused('InvalidInput', asError(error).message);
    }
  }
}
