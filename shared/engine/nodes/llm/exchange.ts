// The rounds of tool calls, which Stepwright's `llm` node and Keen's agent node share.
// Each call leaves the node for the tool's path, and the flow's agenda keeps the exchange until that returns.
import { randomUUID } from 'node:crypto';
import type { ModelMessage } from 'ai';
import { resultsMessage } from '../../../agent/conversation.ts';
import { ModelError } from '../../../agent/model.ts';
import { LimitError } from '../../../core/errors.ts';
import type { JsonObject } from '../../../core/json.ts';
import { limits } from '../../../core/limits.ts';
import type { Exchange, Round, RunningCall } from '../../../storage/llm-exchange.ts';
import type { LlmNode, LlmTool } from '../../../workflow/model/graph.ts';
import type { StepContext } from '../../context.ts';
import { withVariables } from '../../scripts/return-value.ts';
import type { FlowData } from '../../state/flow-data.ts';
import { follow, type NodeResult } from '../../state/node-result.ts';

/** The exchange that the last step has left for this one, if any. */
export async function handedExchange({ values, state }: StepContext): Promise<Exchange | undefined> {
  const [first] = await values.readList(state.agenda);
  return first && 'handed' in first ? first.handed : undefined;
}

/** The exchanges whose tools this step is part of, nearest first. */
export async function enclosingExchanges({ values, state }: StepContext): Promise<Exchange[]> {
  return (await values.readList(state.agenda)).flatMap((entry) => ('tool' in entry ? entry.tool : []));
}

export function withRound({ secrets }: StepContext, exchange: Exchange, round: Round): Exchange {
  return { ...exchange, rounds: [...exchange.rounds, secrets.mask(round)] };
}

/** Answers the last round's next call, and ends the call that was under way. */
export function withResult(exchange: Exchange, result: string): Exchange {
  const { rounds, call, barred } = exchange;
  return {
    ...exchange,
    rounds: rounds.map((round) =>
      round === rounds.at(-1) ? { ...round, results: [...round.results, result] } : round,
    ),
    call: undefined,
    barred: call?.isInDoubt || (call?.hasFailed && call.hasActed) ? [...barred, call.tool] : barred,
  };
}

/** Why the model may not call this tool, if so. */
export function refusalOf({ barred }: Exchange, tool: string): string | undefined {
  if (!barred.includes(tool)) return undefined;
  return `Not done. An earlier call of ${tool} failed after it had begun to act, so it is not called again. Say that its outcome must be checked.`;
}

export function messagesOf({ rounds }: Exchange): ModelMessage[] {
  return rounds.flatMap(({ message, calls, results }) => [message, resultsMessage(calls, results)]);
}

/** Throws if the model may not answer again. */
export function checkTurns({ workflow }: StepContext, node: LlmNode, { rounds }: Exchange): void {
  const maxTurns = node.maxTurns ?? workflow.maxTurns;
  if ((node.tools.length > 0 || node.keen) && rounds.length >= maxTurns)
    throw new ModelError(
      `The model has used its ${maxTurns} turns on tools, and has not answered. Tell it when to stop, or raise maxTurns.`,
    );
}

export async function callTool(
  context: StepContext,
  exchange: Exchange,
  tool: LlmTool,
  args: JsonObject,
): Promise<NodeResult> {
  if ((await enclosingExchanges(context)).length >= limits.callDepth)
    throw new LimitError(
      `Tools are nested ${limits.callDepth} deep, which is the limit. Do not let a tool call itself.`,
    );
  const call: RunningCall = { id: randomUUID(), tool: tool.name, args };
  return {
    kind: 'tool',
    node: tool.node,
    exchange: { ...exchange, node: context.state.node, call },
    data: withArgs(context, context.data, call),
  };
}

/** No tool runs, and the node's next step gives the model the results that the exchange has. */
export function askAgain({ state }: StepContext, exchange: Exchange): NodeResult {
  return { ...follow([state.node], 'return'), handed: exchange };
}

export function withArgs(context: StepContext, data: FlowData, { args }: RunningCall): FlowData {
  return withVariables(context, data, [{ name: 'args', value: args, hasFields: true }]);
}
