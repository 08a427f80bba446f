import type { ModelMessage } from 'ai';
import { ModelError, type CallModel, type Prompt } from '../../agent/model.ts';
import { Stop } from '../../core/errors.ts';
import { jsonBytes, own, type Json, type JsonObject } from '../../core/json.ts';
import { formatBytes, limits } from '../../core/limits.ts';
import type { AgentEntry } from '../../storage/agents.ts';
import { AgentCalls } from '../../system/agent-calls.ts';
import { parsePath, withValueAt } from '../../workflow/expressions/data-paths.ts';
import { asText, expandText } from '../../workflow/expressions/templates.ts';
import type { LlmNode } from '../../workflow/model/graph.ts';
import { readJson } from '../../workflow/schemas/coerce.ts';
import { describeMismatches, mismatches } from '../../workflow/schemas/user-schema.ts';
import type { ModelContext } from '../context.ts';
import { modelTimeLimit } from '../fallback/model-step.ts';
import { retryOf } from '../scripts/retry.ts';
import { withVariables } from '../scripts/return-value.ts';
import { checkDepth } from '../state/flow-data.ts';
import { failNode, follow, stepErrorOf, type NodeResult, type StepWrites } from '../state/node-result.ts';

export async function runLlmNode(context: ModelContext, node: LlmNode): Promise<NodeResult> {
  const { models } = context;
  const model = models.nameFor(node);
  if (!model) return models.unavailable(node, 'it is an llm node', 'Replace it with a script');
  using limit = modelTimeLimit(context.clock, node.timeoutMs);
  try {
    const rootPrompt = await context.agents.newestRootPrompt(node.agent);
    const prompt = await promptOf(context, node, rootPrompt);
    const signal = AbortSignal.any([context.signal, limit.signal]);
    const answer = await answerTo(prompt, node, await models.connect(model), signal);
    return { ...follow(node.next), ...writesFor(context, node, answer, rootPrompt) };
  } catch (thrown) {
    if (thrown instanceof Stop) throw thrown;
    const error = stepErrorOf(context, node, thrown);
    return retryOf(context, node, error, thrown) ?? failNode(node, error, 'model_error', context.data);
  }
}

interface Answer {
  text: string;
  value: Json;
}

async function promptOf(
  context: ModelContext,
  { prompts, schema, agent }: LlmNode,
  rootPrompt: AgentEntry | undefined,
): Promise<Prompt> {
  const scopes = await context.scopesFor(prompts);
  const all = [
    ...prompts.map(({ role, content }) => ({ role, content: expandText(content, scopes) })),
    ...(rootPrompt ? [{ role: 'user' as const, content: asText(rootPrompt.prompt) }] : []),
  ]
    .map(({ role, content }) => ({ role, content: context.secrets.mask(content) }))
    .filter(({ content }) => content.trim() !== '');
  if (all.length === 0)
    throw new ModelError(`There is nothing to ask. Give the node prompts, or its agent "${agent}" a root prompt.`);
  if (jsonBytes(all) > limits.promptBytes)
    throw new ModelError(`The prompts pass the limit of ${formatBytes(limits.promptBytes)}. Give the model less.`);

  // Providers take system text only at the start, and need a message after it.
  const isOnlySystem = all.every(({ role }) => role === 'system');
  const system = all.filter(({ role }) => role === 'system' && !isOnlySystem).map(({ content }) => content);
  const messages = all.flatMap(({ role, content }): ModelMessage[] =>
    role === 'assistant' ? [{ role, content }] : role === 'user' || isOnlySystem ? [{ role: 'user', content }] : [],
  );
  if (schema)
    system.push(`Answer with one JSON value and nothing else. It must fit this JSON Schema: ${JSON.stringify(schema)}`);
  return { system: system.join('\n\n'), messages, tools: [], stableUpTo: [] };
}

async function answerTo(
  prompt: Prompt,
  { schema }: Pick<LlmNode, 'schema'>,
  callModel: CallModel,
  signal: AbortSignal,
  mayRetry = true,
): Promise<Answer> {
  const { text, end } = await callModel(prompt, signal);
  if (end === 'cut off') throw new ModelError("The answer was cut off at the model's limit. Ask for less.");
  if (text.trim() === '') throw new ModelError('The model gave an empty answer. Check the prompts.');
  if (!schema) return { text, value: text };

  const json = text.trim().replace(/^```\w*\n([^]*)```$/, '$1');
  const value = readJson(json);
  checkDepth(value, limits.valueDepth);
  const problem = value === undefined ? 'it is not JSON' : describeMismatches('output', mismatches(schema, value));
  if (value !== undefined && !problem) return { text: json.trim(), value };
  if (!mayRetry)
    throw new ModelError(
      `The answer did not fit the node's schema, twice: ${problem}. Make the prompts clearer, or loosen the schema.`,
    );
  const correction: ModelMessage[] = [
    { role: 'assistant', content: text },
    { role: 'user', content: `That does not fit the schema: ${problem}. Answer again, with JSON alone.` },
  ];
  return answerTo({ ...prompt, messages: [...prompt.messages, ...correction] }, { schema }, callModel, signal, false);
}

function writesFor(
  context: ModelContext,
  { agent, saveAs, schema }: LlmNode,
  { text, value }: Answer,
  rootPrompt: AgentEntry | undefined,
): StepWrites {
  const isForATool = own(context.data.dictionary, '__callContext') === 'tool';
  const paths = [...(isForATool ? [['result']] : []), ...(saveAs ? [parsePath(saveAs)] : [])];
  const dictionary = paths.reduce<Json>(
    (root, keys) => withValueAt(root, keys, value),
    context.data.dictionary,
  ) as JsonObject;
  const data = withVariables(
    context,
    context.data,
    [{ name: 'output', value, hasFields: schema !== undefined }],
    paths.length > 0 ? dictionary : undefined,
  );
  if (isForATool) return { data };

  const agents = new AgentCalls(context.agents, rootPrompt ?? context.request.session);
  agents.write('response', {
    agentID: agent,
    response: context.secrets.mask(text),
    ...(rootPrompt?.channel && { channel: rootPrompt.channel }),
  });
  return { data, agentWrites: agents.drafts };
}
