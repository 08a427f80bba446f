import os from 'node:os';
import { CallHistory } from '../../browser/guard/call-history.ts';
import type { LiveBrowser } from '../../browser/session/live-browser.ts';
import type { StepSubmits } from '../../browser/session/submits.ts';
import type { StepError } from '../../contract/run.ts';
import { abortable } from '../../core/async.ts';
import { asError, StepwrightError, Stop } from '../../core/errors.ts';
import { checkFreeSpace } from '../../core/full-disk.ts';
import { own, type Json } from '../../core/json.ts';
import { withSandbox } from '../../sandbox/host/pool.ts';
import type { BrowserNode } from '../../workflow/model/graph.ts';
import { requiredOf } from '../../workflow/schemas/coerce.ts';
import { captureFailure } from '../browser/failure-capture.ts';
import { routeAfterScript } from '../browser/routing.ts';
import type { PageContext } from '../context.ts';
import type { ModelTask } from '../fallback/briefing.ts';
import { composeArgs } from '../fallback/compose-args.ts';
import type { ModelStep } from '../fallback/model-step.ts';
import { takeOver } from '../fallback/take-over.ts';
import { invite } from '../person/invitation.ts';
import { checkArgs, resolveArgs } from '../scripts/args.ts';
import { valuesOf } from '../scripts/handoff.ts';
import { runPageScript, type PageScript } from '../scripts/page-script.ts';
import { retryOf } from '../scripts/retry.ts';
import { readReturnValue } from '../scripts/return-value.ts';
import type { FlowData } from '../state/flow-data.ts';
import {
  failFlow,
  failNode,
  rejectionOf,
  stepErrorOf,
  takeErrorEdge,
  type Located,
  type NodePause,
  type NodeResult,
} from '../state/node-result.ts';
import { ScriptNotRun } from '../state/once.ts';
import { BrowserLost } from '../state/stops.ts';

export function runBrowserNode(context: PageContext, node: BrowserNode): Promise<NodeResult | NodePause> {
  return run(context, node).catch((thrown: unknown) => {
    if (!(thrown instanceof ScriptNotRun)) throw thrown;
    return failWithoutModel(context, node, stepErrorOf(context, node, thrown));
  });
}

export function failWithoutModel({ data }: PageContext, node: BrowserNode, error: StepError): NodeResult {
  if (node.onScriptFailure !== 'cancel' && node.error.length > 0) return takeErrorEdge(data, node, error);
  return { kind: 'end', ending: { status: 'cancelled', reason: 'script_failed', error }, error };
}

async function run(context: PageContext, node: BrowserNode): Promise<NodeResult | NodePause> {
  const [{ script }, { models, data }] = [node, context];
  const model = models.nameFor(node);
  const { args, unresolved } = resolveArgs(node, data);
  const missing = unresolved.filter((name) => requiredOf(node.inputs).includes(name) && own(args, name) === undefined);
  if (!model && !script) return models.unavailable(node, 'it has instructions and no script', 'Give it a script');
  if (!model && missing.length > 0) {
    const reason = `no run input or earlier output supplies ${missing.map((name) => `its input "${name}"`).join(' or ')}`;
    return models.unavailable(node, reason, 'Supply a value, or give the input a default');
  }

  const inBrowser = async (
    work: (step: BrowserStep) => Promise<NodeResult | NodePause>,
  ): Promise<NodeResult | NodePause> => {
    context.signal.throwIfAborted();
    const browser = await context.openBrowser();
    browser.failures.clear();
    browser.traffic.clear();
    using submits = browser.submits.beginStep({
      clock: context.clock,
      isIdempotent: node.idempotent,
      warn: (text) => context.events.emit({ type: 'browser.warning', node: node.key, text }),
    });
    return await work(new BrowserStep(context, node, browser, submits));
  };
  if (!script) return inBrowser((step) => step.runModel({ why: 'instructions', data, args }));
  // The sandbox's process starts while the browser does.
  return withSandbox('page', (sandbox) => inBrowser((step) => step.runScript({ sandbox, script, args }, unresolved)));
}

class BrowserStep {
  readonly #context: PageContext;
  readonly #node: BrowserNode;
  readonly #browser: LiveBrowser;
  readonly #submits: StepSubmits;
  readonly #model: string | undefined;

  constructor(context: PageContext, node: BrowserNode, browser: LiveBrowser, submits: StepSubmits) {
    this.#context = {
      ...context,
      signal: AbortSignal.any([context.signal, submits.signal]),
      egress: () => ({ ...context.egress(), onNoReply: (submit) => submits.noteNoReply(submit) }),
    };
    this.#submits = submits;
    this.#node = node;
    this.#browser = browser;
    this.#model = context.models.nameFor(node);
  }

  async runScript(
    given: Pick<PageScript, 'sandbox' | 'script' | 'args'>,
    unresolved: string[],
  ): Promise<NodeResult | NodePause> {
    const [context, node, browser] = [this.#context, this.#node, this.#browser];
    let { args } = given;
    const composes = this.#model !== undefined && unresolved.length > 0;
    try {
      if (composes) args = await composeArgs(this.#modelStep(), args ?? {}, unresolved);
    } catch (thrown) {
      return this.#afterModelFailure(thrown, context.data);
    }

    await given.sandbox.prepare(context.signal);
    const history = new CallHistory();
    let handedOn: Json | undefined;
    let routing: ModelTask & Pick<NodeResult, 'agentWrites'>;
    try {
      checkArgs(node, args);
      await context.once.reserve(node.once, context.scopesFor);
      const timeoutMs = composes ? this.#allowedMs() : node.timeoutMs;
      const outcome = await runPageScript(context, browser, { ...given, args, history, timeoutMs });
      await this.#submits.settle(context.signal);
      const [{ agentWrites }, returned] = [outcome, outcome.returned as Json | undefined];
      const { data, handoff } = readReturnValue(context, node, outcome);
      const value = handoff ? valuesOf(handoff.variables) : returned;
      await context.once.markDone(value);
      handedOn = context.secrets.mask(value);
      const route = await abortable(routeAfterScript(context, node, browser, handoff?.to), context.signal);
      if (route) return { ...route, data, agentWrites, handedOn, summary: handoff?.summary };
      routing = { why: 'routing', data, args, history, agentWrites, returned };
    } catch (thrown) {
      return this.#afterScriptFailure(thrown, { why: 'fallback', data: context.data, args, history });
    }

    const { data, agentWrites } = routing;
    if (this.#model) return { ...(await this.runModel(routing)), agentWrites, handedOn };
    const reason = `it has ${node.transitions.length} transitions, no selector matched and the script returned no handoff`;
    const remedy = 'Add otherwise: true to the transition that is to be taken then';
    return { ...context.models.unavailable(node, reason, remedy), data, agentWrites };
  }

  async runModel(task: ModelTask): Promise<NodeResult> {
    try {
      const result = await takeOver(this.#modelStep(), task);
      await this.#submits.settle(this.#context.signal);
      return result;
    } catch (thrown) {
      return this.#afterModelFailure(thrown, task.data, task.error);
    }
  }

  async #afterScriptFailure(thrown: unknown, fallback: ModelTask): Promise<NodeResult | NodePause> {
    const [context, node] = [this.#context, this.#node];
    // This is read first, because making the page responsive cancels a form that is being sent.
    const wasOutcomeUnknown = this.#submits.unknownOutcome !== undefined;
    const error = await this.#errorOf(thrown, node.script);
    const rejection = wasOutcomeUnknown ? undefined : rejectionOf(context, error);
    if (rejection) return context.once.releaseIfHeld().then(() => rejection);
    const again = (await context.debug(error, fallback.args)) ?? retryOf(context, node, error, thrown);
    if (again) return again;
    // The failure is what a rehearsal is there to find, and whoever took over could submit.
    if (context.isRehearsal) return failWithoutModel(context, node, error);
    if (node.onScriptFailure === 'person')
      return invite(context, node, { why: 'failure', error, history: fallback.history });
    // The model would see work that looks undone, and submit it again.
    const mayHaveSent = wasOutcomeUnknown || context.sending?.hasActed;
    if (node.onScriptFailure !== 'fallback' || mayHaveSent) return failWithoutModel(context, node, error);

    if (this.#model) {
      context.events.emit({ type: 'step.fallback', node: node.key, error });
      const result = await this.runModel({ ...fallback, error });
      return result.error ? result : { ...result, error, fellBack: true };
    }
    const reason = `its script failed (${error.message.split('\n')[0]}) and it falls back on its instructions`;
    const remedy = 'Fix the script, or set onScriptFailure to cancel or error';
    const { name, message } = context.models.unavailable(node, reason, remedy).error;
    return { ...failFlow('model_unavailable', { ...error, name, message }), error };
  }

  async #afterModelFailure(thrown: unknown, data: FlowData, scriptError?: StepError): Promise<NodeResult> {
    const error = await this.#errorOf(thrown, undefined);
    if (scriptError)
      error.message += `\nIt had taken over from the script, which failed: ${scriptError.message.split('\n')[0]}`;
    return retryOf(this.#context, this.#node, error, thrown) ?? failNode(this.#node, error, 'model_error', data);
  }

  /** Also makes the page responsive again, and saves what it shows. */
  async #errorOf(thrown: unknown, script: string | undefined): Promise<StepError> {
    if (thrown instanceof Stop || thrown instanceof ScriptNotRun) throw thrown;
    const [context, browser] = [this.#context, this.#browser];
    const { unknownOutcome = '' } = this.#submits;
    checkFreeSpace(os.tmpdir());
    if (!(await browser.recover())) throw new BrowserLost('The browser died during the step.');
    const { name, message, file = script, line, scriptStack } = asError(thrown) as Error & Located;
    const whole = message.includes(unknownOutcome) ? message : `${message.trimEnd()}\n${unknownOutcome}`;
    const explained = new StepwrightError(name, browser.failures.withRefusals(whole));
    const error = stepErrorOf(context, this.#node, Object.assign(explained, { file, line, scriptStack }));
    return { ...error, ...(await captureFailure(context, browser)) };
  }

  #allowedMs(): number {
    return Math.min(this.#node.timeoutMs, this.#context.endsAt - this.#context.clock.monotonic());
  }

  #modelStep(): ModelStep {
    const [context, node, browser] = [this.#context, this.#node, this.#browser];
    return { context, node, browser, model: this.#model ?? '', allowedMs: this.#allowedMs() };
  }
}
