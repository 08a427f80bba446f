import type { ModelMessage } from 'ai';
import { ModelError, type Ask, type Prompt } from '../../agent/model.ts';
import { Stop } from '../../core/errors.ts';
import { jsonBytes, own, type Json, type JsonObject } from '../../core/json.ts';
import { formatBytes, limits } from '../../core/limits.ts';
import type { AgentEntry } from '../../storage/agents.ts';
import { AgentCalls } from '../../system/agent-calls.ts';
import { readJson } from '../../workflow/schemas/coerce.ts';
import { keysOf, withValueAt } from '../../workflow/expressions/data-paths.ts';
import type { LlmNode } from '../../workflow/model/graph.ts';
import { asText, expandText } from '../../workflow/expressions/templates.ts';
import { describeMismatches, mismatches } from '../../workflow/schemas/user-schema.ts';
import { checkDepth } from '../state/flow-data.ts';
import { modelTimeLimit } from '../fallback/flow-model.ts';
import type { Flow } from '../step/flow.ts';
import { retryOf } from '../scripts/retry.ts';
import { withVariables } from '../scripts/return-value.ts';
import { scopesFor } from '../scopes.ts';
import { failWith, onward, stepErrorOf, type Visit } from '../state/node-result.ts';
import { needsModel } from './model.ts';

export async function visitLlmNode(flow: Flow, node: LlmNode, stepSignal: AbortSignal): Promise<Visit> {
  const model = flow.model.nameFor(node);
  if (!model) return needsModel(flow, node, 'it is an llm node', 'Replace it with a script');
  using limit = modelTimeLimit(node.timeoutMs);
  try {
    const rootPrompt = await flow.store.agents.newestRootPrompt(node.agent);
    const prompt = await promptOf(flow, node, rootPrompt);
    const answer = await answerTo(
      prompt,
      node,
      await flow.model.connect(model),
      AbortSignal.any([stepSignal, limit.signal]),
    );
    return { ...onward(node), ...filed(flow, node, answer, rootPrompt) };
  } catch (thrown) {
    if (thrown instanceof Stop) throw thrown;
    const error = stepErrorOf(flow, node, thrown);
    return retryOf(flow, node, error, thrown) ?? failWith(node, error, 'model_error', flow.data);
  }
}

interface Answer {
  text: string;
  value: Json;
}

async function promptOf(
  flow: Flow,
  { prompts, schema, agent }: LlmNode,
  rootPrompt: AgentEntry | undefined,
): Promise<Prompt> {
  const scopes = await scopesFor(flow, prompts);
  const all = [
    ...prompts.map(({ role, content }) => ({ role, content: expandText(content, scopes) })),
    ...(rootPrompt ? [{ role: 'user' as const, content: asText(rootPrompt.prompt) }] : []),
  ]
    .map(({ role, content }) => ({ role, content: flow.secrets.mask(content) }))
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
  ask: Ask,
  signal: AbortSignal,
  mayRetry = true,
): Promise<Answer> {
  const { text, end } = await ask(prompt, signal);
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
  return answerTo({ ...prompt, messages: [...prompt.messages, ...correction] }, { schema }, ask, signal, false);
}

function filed(
  flow: Flow,
  { agent, saveAs, schema }: LlmNode,
  { text, value }: Answer,
  rootPrompt: AgentEntry | undefined,
): Visit {
  const isForATool = own(flow.data.dictionary, '__callContext') === 'tool';
  const paths = [...(isForATool ? [['result']] : []), ...(saveAs ? [keysOf(saveAs)] : [])];
  const dictionary = paths.reduce<Json>(
    (root, keys) => withValueAt(root, keys, value),
    flow.data.dictionary,
  ) as JsonObject;
  const data = withVariables(
    flow,
    flow.data,
    [{ name: 'output', value, hasFields: schema !== undefined }],
    paths.length > 0 ? dictionary : undefined,
  );
  if (isForATool) return { data };

  const agents = new AgentCalls(flow.store.agents, rootPrompt ?? flow.request.session);
  agents.write('response', {
    agentID: agent,
    response: flow.secrets.mask(text),
    ...(rootPrompt?.channel && { channel: rootPrompt.channel }),
  });
  return { data, agentWrites: agents.drafts };
}
