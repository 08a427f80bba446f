import { connectTo, ModelError, type Ask, type TokenCounts } from '../../agent/model.ts';
import { deadline } from '../../core/async.ts';
import { formatCount } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import { noUsage, type StepUsage } from '../../storage/run-items.ts';
import { formatDuration } from '../../workflow/model/duration.ts';
import type { BrowserNode, LlmNode } from '../../workflow/model/graph.ts';
import type { Flow } from '../step/flow.ts';

export type ModelNode = BrowserNode | LlmNode;

/** A flow's calls to models: which one a node gets, the run's budget, and what each step has used. */
export class FlowModel {
  readonly #flow: Flow;
  readonly #clients = new Map<string, Ask>();
  #usage: StepUsage | undefined;

  constructor(flow: Flow) {
    this.#flow = flow;
  }

  /** Undefined if the node has no model. */
  nameFor(node: ModelNode): string | undefined {
    const name = node.model ?? this.#flow.workflow.model ?? this.#flow.services.model.name;
    return name === 'none' ? undefined : name;
  }

  async connect(name: string): Promise<Ask> {
    const { services, store, workflow, events, lease } = this.#flow;
    const ask = this.#clients.get(name) ?? (await connectTo(name, services.model));
    this.#clients.set(name, ask);

    return async (prompt, signal) => {
      // Read each time, because branches spend from one budget.
      const { inputTokens = 0, outputTokens = 0, budgetTokens = 0 } = await store.run();
      const spent = inputTokens + outputTokens - budgetTokens;
      if (spent >= workflow.maxTokens) {
        throw new ModelError(
          `The run has used ${formatCount(spent)} tokens, and its budget is ${formatCount(workflow.maxTokens)}. Script more of it, or raise maxTokens.`,
        );
      }
      const startedAt = performance.now();
      const reply = await ask(prompt, signal);
      const { tokens, text } = reply;
      await this.#count(tokens);
      events.emit('model.call', lease.flow.node, {
        model: name,
        tokens,
        ms: Math.round(performance.now() - startedAt),
        text,
      });
      if (reply.end !== 'refused') return reply;
      throw new ModelError(
        `The model ${name} refused${text ? ` (${cutText(text, 1000)})` : ''}. Reword the instructions, or script this node.`,
      );
    };
  }

  /** What has been used since the last commit. */
  takeUsage(): StepUsage | undefined {
    const usage = this.#usage;
    this.#usage = undefined;
    return usage;
  }

  async #count({ input, output, cached }: TokenCounts): Promise<void> {
    const { modelCalls, tokens } = this.#usage ?? noUsage;
    this.#usage = {
      modelCalls: modelCalls + 1,
      tokens: { input: tokens.input + input, output: tokens.output + output, cached: tokens.cached + cached },
    };
    await this.#flow.store.updateRun({
      add: { modelCalls: 1, inputTokens: input, outputTokens: output, cachedTokens: cached },
    });
  }
}

export function modelTimeLimit(ms: number): { signal: AbortSignal } & Disposable {
  return deadline(
    ms,
    () =>
      new ModelError(
        `The model passed its time limit of ${formatDuration(Math.max(Math.round(ms), 0))}. Raise the node's timeout, or split the node.`,
      ),
  );
}
