import os from 'node:os';
import { Trail } from '../../browser/guard/trail.ts';
import type { LiveBrowser } from '../../browser/session/live-browser.ts';
import { abortable } from '../../core/async.ts';
import { asError, StepwrightError, Stop } from '../../core/errors.ts';
import { checkRoomIn } from '../../core/full-disk.ts';
import { own, type Json } from '../../core/json.ts';
import { withSandbox } from '../../sandbox/host/pool.ts';
import type { StepError } from '../../storage/run-items.ts';
import { requiredOf } from '../../workflow/schemas/coerce.ts';
import type { BrowserNode } from '../../workflow/model/graph.ts';
import type { Occasion } from '../fallback/briefing.ts';
import { composeArgs } from '../fallback/compose.ts';
import { takeOver } from '../fallback/take-over.ts';
import type { ModelStep } from '../fallback/model-step.ts';
import { checkArgs, resolveArgs } from '../scripts/args.ts';
import { debugFailure } from '../scripts/debug.ts';
import { captureFailure } from '../browser/failure-capture.ts';
import type { FlowData } from '../state/flow-data.ts';
import type { Flow } from '../step/flow.ts';
import { Refused } from '../state/once.ts';
import { runPageScript, type PageScript } from '../scripts/page-script.ts';
import { retryOf } from '../scripts/retry.ts';
import { readReturnValue } from '../scripts/return-value.ts';
import { chooseTransition } from '../browser/routing.ts';
import { BrowserLost } from '../state/stops.ts';
import { failWith, stepErrorOf, takeErrorEdge, type Located, type Visit } from '../state/node-result.ts';
import { needsModel } from './model.ts';

/** When a step must be over, on the clock of `performance.now`. */
export interface StepClock {
  signal: AbortSignal;
  endsAt: number;
}

export function visitBrowserNode(flow: Flow, node: BrowserNode, clock: StepClock): Promise<Visit> {
  return visit(flow, node, clock).catch((thrown: unknown) => {
    if (!(thrown instanceof Refused)) throw thrown;
    return withoutTheModel(
      flow,
      node,
      stepErrorOf(flow, node, thrown),
      node.onScriptFailure !== 'cancel' && node.error.length > 0,
    );
  });
}

function withoutTheModel({ data }: Flow, node: BrowserNode, error: StepError, takesTheEdge: boolean): Visit {
  return takesTheEdge
    ? takeErrorEdge(data, node, error)
    : { error, ending: { status: 'cancelled', reason: 'script_failed', error } };
}

async function visit(flow: Flow, node: BrowserNode, clock: StepClock): Promise<Visit> {
  const { script } = node;
  const model = flow.model.nameFor(node);
  const { args, open } = resolveArgs(node, flow.data);
  const missing = open.filter((name) => requiredOf(node.inputs).includes(name) && own(args, name) === undefined);
  if (!model && !script) return needsModel(flow, node, 'it has instructions and no script', 'Give it a script');
  if (!model && missing.length > 0) {
    const why = `no run input or earlier output supplies ${missing.map((name) => `its input "${name}"`).join(' or ')}`;
    return needsModel(flow, node, why, 'Supply a value, or give the input a default');
  }

  const begin = async (): Promise<BrowserVisit> => {
    clock.signal.throwIfAborted();
    const browser = await flow.browser.open(clock.signal);
    browser.failures.clear();
    return new BrowserVisit(flow, node, browser, clock);
  };
  if (!script) return (await begin()).byTheModel({ why: 'instructions', data: flow.data, args });
  // The child starts while the browser does.
  return withSandbox('page', async (sandbox) => (await begin()).byTheScript({ sandbox, script, args }, open));
}

class BrowserVisit {
  readonly #flow: Flow;
  readonly #node: BrowserNode;
  readonly #browser: LiveBrowser;
  readonly #clock: StepClock;
  readonly #model: string | undefined;

  constructor(flow: Flow, node: BrowserNode, browser: LiveBrowser, clock: StepClock) {
    this.#flow = flow;
    this.#node = node;
    this.#browser = browser;
    this.#clock = clock;
    this.#model = flow.model.nameFor(node);
  }

  async byTheScript(given: Pick<PageScript, 'sandbox' | 'script' | 'args'>, open: string[]): Promise<Visit> {
    const [flow, node, browser, { signal }] = [this.#flow, this.#node, this.#browser, this.#clock];
    let { args } = given;
    const composes = this.#model !== undefined && open.length > 0;
    try {
      if (composes) args = await composeArgs(this.#modelStep(), args ?? {}, open);
    } catch (thrown) {
      return this.#afterTheModelFailed(thrown, flow.data);
    }

    await given.sandbox.prepare(signal);
    const trail = new Trail();
    let routing: Occasion & Pick<Visit, 'agentWrites'>;
    try {
      checkArgs(node, args);
      await flow.once.take(node);
      const outcome = await runPageScript(
        flow,
        browser,
        { ...given, args, trail, timeoutMs: composes ? this.#allowedMs() : node.timeoutMs },
        signal,
      );
      const { agentWrites } = outcome;
      const { data, handoff } = readReturnValue(flow, node, outcome);
      await flow.once.markDone(
        handoff
          ? Object.fromEntries(handoff.variables.map(({ name, value }) => [name, value]))
          : (outcome.returned as Json),
      );
      const next = await abortable(chooseTransition(node, browser, handoff?.to), signal);
      if (next || node.transitions.length === 0) return { next, data, agentWrites, summary: handoff?.summary };
      routing = { why: 'routing', data, args, trail, agentWrites, returned: outcome.returned as Json | undefined };
    } catch (thrown) {
      return this.#afterTheScriptFailed(thrown, { why: 'fallback', data: flow.data, args, trail });
    }

    const { data, agentWrites } = routing;
    if (this.#model) return { ...(await this.byTheModel(routing)), agentWrites };
    const why = `it has ${node.transitions.length} transitions, no selector matched and the script returned no handoff`;
    return { ...needsModel(flow, node, why, 'Return asteroid.handoff({ to: … }) from the script'), data, agentWrites };
  }

  byTheModel(occasion: Occasion): Promise<Visit> {
    return takeOver(this.#modelStep(), occasion).catch((thrown: unknown) =>
      this.#afterTheModelFailed(thrown, occasion.data, occasion.error),
    );
  }

  async #afterTheScriptFailed(thrown: unknown, fallback: Occasion): Promise<Visit> {
    const [flow, node] = [this.#flow, this.#node];
    const error = await this.#errorOf(thrown, node.script);
    const again =
      (await debugFailure(flow, error, fallback.args, this.#clock.signal)) ?? retryOf(flow, node, error, thrown);
    if (again) return again;
    if (node.onScriptFailure !== 'fallback')
      return withoutTheModel(flow, node, error, node.onScriptFailure === 'error');

    if (this.#model) {
      flow.events.emit('step.fallback', node.key, { error });
      const visit = await this.byTheModel({ ...fallback, error });
      return visit.error ? visit : { ...visit, error, fellBack: true };
    }
    const why = `its script failed (${error.message.split('\n')[0]}) and it falls back on its instructions`;
    const { name, message } = needsModel(
      flow,
      node,
      why,
      'Mend the script, or set onScriptFailure to cancel or error',
    ).error;
    return { error, ending: { status: 'failed', reason: 'model_unavailable', error: { ...error, name, message } } };
  }

  async #afterTheModelFailed(thrown: unknown, data: FlowData, ofTheScript?: StepError): Promise<Visit> {
    const error = await this.#errorOf(thrown, undefined);
    if (ofTheScript)
      error.message += `\nIt had taken over from the script, which failed: ${ofTheScript.message.split('\n')[0]}`;
    return retryOf(this.#flow, this.#node, error, thrown) ?? failWith(this.#node, error, 'model_error', data);
  }

  /** Also brings the page back to life, and saves what it shows. */
  async #errorOf(thrown: unknown, script: string | undefined): Promise<StepError> {
    if (thrown instanceof Stop || thrown instanceof Refused) throw thrown;
    checkRoomIn(os.tmpdir());
    if (!(await this.#browser.recover())) throw new BrowserLost('The browser died during the step.');
    const { name, message, file = script, line, scriptStack } = asError(thrown) as Error & Located;
    const explained = Object.assign(new StepwrightError(name, this.#browser.failures.withRefusal(message)), {
      file,
      line,
      scriptStack,
    });
    return { ...stepErrorOf(this.#flow, this.#node, explained), ...(await captureFailure(this.#flow, this.#browser)) };
  }

  #allowedMs(): number {
    return Math.min(this.#node.timeoutMs, this.#clock.endsAt - performance.now());
  }

  #modelStep(): ModelStep {
    return {
      flow: this.#flow,
      node: this.#node,
      browser: this.#browser,
      model: this.#model ?? '',
      signal: this.#clock.signal,
      allowedMs: this.#allowedMs(),
    };
  }
}
