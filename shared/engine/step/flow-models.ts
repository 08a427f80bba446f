import { connectToModel } from '../../agent/connect.ts';
import { ModelError, type CallModel } from '../../agent/model.ts';
import type { Step, StepError, Tokens } from '../../contract/run.ts';
import { StepwrightError } from '../../core/errors.ts';
import { formatCount } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import type { ModelNode, Models, StepContext } from '../context.ts';
import type { FlowHarness } from '../state/harness.ts';
import type { Lease } from '../state/lease.ts';
import { failFlow, stepErrorOf, type NodeResult } from '../state/node-result.ts';
import type { Services } from '../state/services.ts';

type Owner = Pick<StepContext, 'workflow' | 'secrets' | 'events'> & {
  services: Pick<Services, 'model'>;
  lease: Lease;
  harness?: FlowHarness | undefined;
};
type Usage = Pick<Step, 'modelCalls' | 'tokens'>;

/** A flow's calls to models: which model a node gets, the run's budget, and what each step has used. */
export class FlowModels implements Models {
  readonly #flow: Owner;
  readonly #clients = new Map<string, CallModel>();
  #usage: Usage | undefined;

  constructor(flow: Owner) {
    this.#flow = flow;
  }

  nameFor(node: ModelNode): string | undefined {
    const name = this.#settingFor(node);
    return name === 'none' ? undefined : name;
  }

  unavailable(node: ModelNode, reason: string, remedy: string): NodeResult & { error: StepError } {
    const setting = this.#flow.services.model.place === 'stack' ? "the construct's model" : 'STEPWRIGHT_MODEL';
    const isModelDisabled = this.#settingFor(node) === 'none';
    const lack = isModelDisabled ? `Its model is "none". ${remedy}` : `No model is set. ${remedy}, or set ${setting}`;
    const message = `The node "${node.key}" needs a model, because ${reason}. ${lack}.`;
    const error = stepErrorOf(this.#flow, node, new StepwrightError('ModelUnavailable', message));
    return { ...failFlow('model_unavailable', error), error };
  }

  async connect(name: string): Promise<CallModel> {
    const { services, workflow, events, lease } = this.#flow;
    const { store } = lease;
    const connect = (): Promise<CallModel> => connectToModel(name, services.model);
    const callModel = this.#clients.get(name) ?? (await (this.#flow.harness?.connectToModel(connect) ?? connect()));
    this.#clients.set(name, callModel);

    return async (prompt, signal) => {
      // The totals are read for each call, because all branches spend from one budget.
      const { inputTokens = 0, outputTokens = 0, budgetTokens = 0 } = await store.run();
      const spent = inputTokens + outputTokens - budgetTokens;
      if (spent >= workflow.maxTokens) {
        throw new ModelError(
          `The run has used ${formatCount(spent)} tokens, and its budget is ${formatCount(workflow.maxTokens)}. Give more of its nodes a script, or raise maxTokens.`,
        );
      }
      const startedAt = store.clock.monotonic();
      const reply = await callModel(prompt, signal);
      const { tokens, text } = reply;
      await this.#count(tokens);
      const ms = Math.round(store.clock.monotonic() - startedAt);
      events.emit({ type: 'model.call', node: lease.flow.node, model: name, tokens, ms, text });
      for (const warning of reply.warnings ?? [])
        events.emit({ type: 'log.warning', node: lease.flow.node, text: `With ${name}: ${warning}.` });
      if (reply.end !== 'refused') return reply;
      throw new ModelError(
        `The model ${name} refused${text ? ` (${cutText(text, 1000)})` : ''}. Reword the instructions, or script this node.`,
      );
    };
  }

  /** Returns what has been used since the last commit, and starts counting again. */
  takeUsage(): Usage | undefined {
    const usage = this.#usage;
    this.#usage = undefined;
    return usage;
  }

  #settingFor(node: ModelNode): string | undefined {
    const { workflow, services } = this.#flow;
    return node.model ?? workflow.model ?? services.model.name ?? ('keen' in node ? node.keen?.model : undefined);
  }

  async #count({ input, output, cached }: Tokens): Promise<void> {
    const { modelCalls = 0, tokens = { input: 0, output: 0, cached: 0 } } = this.#usage ?? {};
    this.#usage = {
      modelCalls: modelCalls + 1,
      tokens: { input: tokens.input + input, output: tokens.output + output, cached: tokens.cached + cached },
    };
    await this.#flow.lease.store.updateRun({
      add: { modelCalls: 1, inputTokens: input, outputTokens: output, cachedTokens: cached },
    });
  }
}
