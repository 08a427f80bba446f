import type { CallHistory } from '../../browser/guard/call-history.ts';
import type { BrowserAction } from '../../contract/actions.ts';
import type { EvidenceAction, EvidenceRequest, StepEvidence } from '../../contract/evidence.ts';
import { ignore } from '../../core/errors.ts';
import { limits } from '../../core/limits.ts';
import { isSafeMethod } from '../../network/submits.ts';
import { locatorCode } from '../../playwright/host/server.ts';
import type { EvidenceFilter } from './evidence-filter.ts';

/** The actions and the requests of one step, unmasked. */
export class StepActivity {
  /** Is called when a request is sent or answered, which can be after the step. */
  onChange: () => void = ignore;
  readonly #seq: number;
  readonly #node: string;
  readonly #actions: (CallHistory | EvidenceAction)[] = [];
  readonly #requests: EvidenceRequest[] = [];
  #hasMoreRequests = false;

  constructor(seq: number, node: string) {
    this.#seq = seq;
    this.#node = node;
  }

  /** A flow that recovers from a lost browser runs another node under the same number. */
  isOf(seq: number, node: string): boolean {
    return seq === this.#seq && node === this.#node;
  }

  addScript(history: CallHistory): void {
    this.#actions.push(history);
  }

  addAction(by: EvidenceAction['by'], action: BrowserAction, hasFailed: boolean): void {
    const target = ('locator' in action && action.locator) || null;
    this.#actions.push({ by, action: action.tool, target, value: valueOf(action), end: hasFailed ? 'failed' : 'done' });
  }

  /** Returns a function to call with the reply's status. */
  addRequest(method: string, url: string): (status: number) => void {
    if (isSafeMethod(method.toUpperCase()) || this.#hasMoreRequests) return ignore;
    const request: EvidenceRequest = { method, url: url.slice(0, limits.errorTextBytes), status: null };
    if (this.#requests.length < limits.evidenceEntries) this.#requests.push(request);
    else this.#hasMoreRequests = true;
    this.onChange();
    return (status) => {
      request.status = status;
      this.onChange();
    };
  }

  /** The last actions are kept, because a failure is among them. */
  masked(filter: EvidenceFilter): Pick<StepEvidence, 'actions' | 'requests' | 'isCut'> {
    const show = (text: string): string => filter.show(text, limits.evidenceTextBytes);
    const all = this.#actions.flatMap((each) => ('calls' in each ? actionsOf(each, filter) : [each]));
    const actions = all.slice(-limits.evidenceEntries).map(({ action, target, value, ...rest }) => ({
      ...rest,
      action: show(action),
      target: target && show(target),
      value: value && show(value),
    }));
    const requests = this.#requests.map(({ method, url, status }) => ({
      method: show(method),
      url: show(url),
      status,
    }));
    return { actions, requests, isCut: this.#hasMoreRequests || all.length > actions.length };
  }
}

function actionsOf({ calls }: CallHistory, filter: EvidenceFilter): EvidenceAction[] {
  // Playwright's client sends the calls that begin with "__" for its own bookkeeping.
  const made = calls.filter(({ method }) => !method.startsWith('__'));
  return made.map(({ method, selector, value = null, end }) => {
    // The selector is masked first, because its code would escape a credential once more.
    const target = selector === undefined ? null : locatorCode(filter.show(selector, limits.errorTextBytes));
    return { by: 'script', action: method, target, value, end };
  });
}

function valueOf(action: BrowserAction): string | null {
  if (action.tool === 'answer_dialog') return action.accept ? (action.text ?? 'accept') : 'dismiss';
  if ('url' in action) return action.url;
  if ('text' in action) return action.text;
  if ('key' in action) return action.key;
  if ('values' in action) return action.values.join(', ');
  if ('paths' in action) return action.paths.join(', ');
  if ('name' in action) return action.name;
  if ('onto' in action) return `to ${action.onto.locator}`;
  if ('direction' in action) return action.direction;
  if ('position' in action && action.position) return `at ${action.position.x}, ${action.position.y}`;
  return 'tab' in action ? String(action.tab) : null;
}
