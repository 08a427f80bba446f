// Stepwright's own `llm` node. One step of it calls the model, or passes the model's next call to a tool.
import { ModelError, type CallModel, type ModelReply, type Prompt, type ToolCall } from '../../../agent/model.ts';
import { withoutNulls } from '../../../agent/tool.ts';
import { Stop } from '../../../core/errors.ts';
import { isObject, type JsonObject } from '../../../core/json.ts';
import { limits } from '../../../core/limits.ts';
import { cutText } from '../../../core/text.ts';
import type { Exchange, RunningCall } from '../../../storage/llm-exchange.ts';
import { asText, expandText } from '../../../workflow/expressions/templates.ts';
import type { LlmNode, LlmTool } from '../../../workflow/model/graph.ts';
import { readJson } from '../../../workflow/schemas/coerce.ts';
import { applySchema } from '../../../workflow/schemas/inputs.ts';
import { describeMismatches, mismatches } from '../../../workflow/schemas/user-schema.ts';
import type { ModelContext } from '../../context.ts';
import { modelTimeLimit } from '../../fallback/model-step.ts';
import { retryOf } from '../../scripts/retry.ts';
import { checkDepth } from '../../state/flow-data.ts';
import { failNode, follow, stepErrorOf, type NodeResult } from '../../state/node-result.ts';
import { writesFor, type Answer } from './answer.ts';
import {
  askAgain,
  callTool,
  checkTurns,
  handedExchange,
  messagesOf,
  refusalOf,
  withResult,
  withRound,
} from './exchange.ts';
import { checkSize, fromLines, type Line } from './prompt.ts';

export async function runLlmNode(context: ModelContext, node: LlmNode): Promise<NodeResult> {
  const { models } = context;
  const model = models.nameFor(node);
  if (!model) return models.unavailable(node, 'it is an llm node', 'Replace it with a script');
  const returned = await handedExchange(context);
  const handed = returned?.call ? withResult(returned, resultOf(returned.call)) : returned;
  using limit = modelTimeLimit(context.clock, node.timeoutMs);
  try {
    const exchange = handed ?? (await begin(context, node));
    const round = exchange.rounds.at(-1);
    if (round && round.results.length < round.calls.length) return await nextCall(context, node, exchange);
    return await ask(context, node, exchange, await models.connect(model), limit.signal);
  } catch (thrown) {
    if (thrown instanceof Stop) throw thrown;
    const error = stepErrorOf(context, node, thrown);
    const retry = retryOf(context, node, error, thrown);
    // A retry goes on from the last round, so that no tool runs again because of it.
    return retry ? { ...retry, handed } : failNode(node, error, 'model_error', context.data);
  }
}

function resultOf({ result = '', hasFailed }: RunningCall): string {
  return hasFailed ? `Failed: ${result}` : result.trim() === '' ? 'Done.' : result;
}

async function begin(context: ModelContext, { key, agent, prompts, schema }: LlmNode): Promise<Exchange> {
  const [found, scopes] = await Promise.all([context.agents.newestRootPrompt(agent), context.scopesFor(prompts)]);
  const question = found?.entry;
  const lines: Line[] = prompts.map(({ role, content }) => ({ role, content: expandText(content, scopes) }));
  if (question) lines.push({ role: 'user', content: asText(question.prompt) });
  const { system, messages } = fromLines(context, lines, agent);
  const format =
    schema && `Answer with one JSON value and nothing else. It must fit this JSON Schema: ${JSON.stringify(schema)}`;
  const prompt = { system: [system, format].filter(Boolean).join('\n\n'), messages };
  return { node: key, question, prompt, rounds: [], barred: [] };
}

async function ask(
  context: ModelContext,
  node: LlmNode,
  exchange: Exchange,
  callModel: CallModel,
  timeLimit: AbortSignal,
  mayCorrect = true,
): Promise<NodeResult> {
  checkTurns(context, node, exchange);
  const reply = await callModel(promptOf(node, exchange), AbortSignal.any([context.signal, timeLimit]));
  const { message, calls, text, end } = reply;
  if (end === 'cut off')
    throw new ModelError("The answer was cut off at the model's limit. Ask for less, or raise maxOutputTokens.");
  if (calls.length > 0 && node.tools.length > 0) {
    checkDepth(calls, limits.valueDepth);
    return nextCall(context, node, withRound(context, exchange, { message, calls, results: [] }));
  }

  const answer = answerIn(reply, node.schema);
  if ('value' in answer) {
    const { sessionID, requestID, channel } = exchange.question ?? { ...context.request.session, channel: undefined };
    const respondent = { agentID: node.agent, sessionID, requestID, channel };
    return { ...follow(node.next), ...(await writesFor(context, node, answer, respondent)) };
  }
  if (!mayCorrect)
    throw new ModelError(
      `The answer did not fit the node's schema, twice: ${answer.problem}. Make the prompts clearer, or loosen the schema.`,
    );
  const corrected = withRound(context, exchange, {
    message: { role: 'assistant', content: text },
    calls: [],
    results: [`That does not fit the schema: ${answer.problem}. Answer again, with JSON alone.`],
  });
  return ask(context, node, corrected, callModel, timeLimit, false);
}

function promptOf({ tools, temperature, maxOutputTokens }: LlmNode, exchange: Exchange): Prompt {
  const { system = '', messages: first = [] } = exchange.prompt ?? {};
  const messages = [...first, ...messagesOf(exchange)];
  const stableUpTo = tools.length > 0 ? [messages.length - 1] : [];
  return checkSize({ system, messages, tools, stableUpTo, sampling: { temperature, maxOutputTokens } });
}

function answerIn({ text }: ModelReply, schema: JsonObject | undefined): Answer | { problem: string } {
  if (text.trim() === '') throw new ModelError('The model gave an empty answer. Check the prompts.');
  if (!schema) return { text, value: text };
  const json = text.trim().replace(/^```\w*\n([^]*)```$/, '$1');
  const value = readJson(json);
  if (value === undefined) return { problem: 'it is not JSON' };
  checkDepth(value, limits.valueDepth);
  const problem = describeMismatches('output', mismatches(schema, value));
  return problem ? { problem } : { text: json.trim(), value };
}

/** Starts the last round's next call that can run, and answers those before it that cannot. */
async function nextCall(context: ModelContext, node: LlmNode, given: Exchange): Promise<NodeResult> {
  const { calls = [], results = [] } = given.rounds.at(-1) ?? {};
  let exchange = given;
  for (const [index, call] of [...calls.entries()].slice(results.length)) {
    const checked =
      index < limits.callsInATurn
        ? (refusalOf(exchange, call.name) ?? checkCall(node, call))
        : `Not done. One reply can have ${limits.callsInATurn} calls.`;
    if (typeof checked !== 'string') return callTool(context, exchange, checked.tool, checked.args);
    exchange = withResult(exchange, checked);
  }
  return askAgain(context, exchange);
}

/** Returns the tool and its arguments, or what to tell the model. */
function checkCall({ tools }: LlmNode, { name, input }: ToolCall): { tool: LlmTool; args: JsonObject } | string {
  const tool = tools.find((each) => each.name === name);
  if (!tool)
    return `Failed: There is no tool "${cutText(name, 100)}". Use one of: ${tools.map((each) => each.name).join(', ')}.`;
  if (!isObject(input)) return 'Failed: The arguments are not a JSON object.';
  const args = applySchema(
    tool.schema,
    mismatches(tool.schema, input).length > 0 ? (withoutNulls(input) as JsonObject) : input,
  );
  const problem = describeMismatches('arguments', mismatches(tool.schema, args));
  return problem ? `Failed: ${problem}.` : { tool, args };
}
