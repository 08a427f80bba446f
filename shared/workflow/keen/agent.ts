// Reads the settings of an agentNode or a summarizerNode that a workflow file has no field for.
import { z } from 'zod';
import { count, label, reasoningLevels, temperature, type ReasoningLevel } from '../../contract/nodes/formats.ts';
import { anyJson } from '../../core/json-format.ts';
import type { Json } from '../../core/json.ts';
import { suggest } from '../../core/text.ts';
import { asText } from '../expressions/templates.ts';
import type { LlmNode } from '../model/graph.ts';
import { keenSettingsFile, type KeenAgent } from '../model/keen.ts';
import type { Reporter } from '../parse/document.ts';
import { readValue } from '../parse/values.ts';
import type { KeenNode } from './flow-file.ts';
import { kindOf } from './translate.ts';

const [noHistory, noTools] = ['skip-internal-database-interactions', 'skip-internal-tooling'] as const;
const providers = ['anthropic', 'openai'];
const levelFields = ['effort', 'reasoningEffort', 'thinkingLevel'] as const;
const knownParameters = ['temperature', 'top_p', 'maxTokens', ...levelFields];

const parametersFormat = z
  .object({ temperature: temperature.nullish(), top_p: z.number().min(0).max(1).nullish(), maxTokens: count.nullish() })
  .catchall(anyJson);
const format = z.object({
  agentId: label.nullish(),
  agentName: label.nullish(),
  sessionId: label.nullish(),
  requestId: label.nullish(),
  specialRules: z.array(z.object({ type: z.string() })).nullish(),
  llm: z
    .object({ company: z.string().nullish(), model: z.string().nullish(), parameters: parametersFormat.nullish() })
    .nullish(),
});

export type AgentFields = Pick<LlmNode, 'model' | 'temperature' | 'maxOutputTokens'> & { keen: KeenAgent };

export interface ModelChoice {
  /** Stepwright's name for each of Keen's models that the operator has replaced. */
  models: Record<string, string>;
  hasDefault: boolean;
}

export function readAgent(node: KeenNode, document: Reporter, { models, hasDefault }: ModelChoice): AgentFields {
  const path = [...node.path, 'data', 'settings'];
  const { agentId, agentName, sessionId, requestId, specialRules, llm } =
    readValue(document, path, node.settings, format) ?? {};
  if (agentId?.includes('${'))
    document.report([...path, 'agentId'], 'agentId cannot have a placeholder. Write fixed text.');
  const rules = (specialRules ?? []).map(({ type }) => type);
  for (const rule of rules.filter((each) => each !== noHistory && each !== noTools))
    document.report(
      [...path, 'specialRules'],
      `The rule "${rule}" is not supported. ${suggest(rule, [noHistory, noTools])}`,
    );

  const [company, id, parameters] = [llm?.company ?? '', llm?.model ?? '', llm?.parameters ?? {}];
  const replacement = Object.hasOwn(models, id) ? models[id] : undefined;
  const hasProvider = providers.includes(company);
  if (id && !hasProvider && !replacement && !hasDefault) {
    const message = `The provider "${company}" is not supported, so this node uses the default model in place of ${id}. To choose one, add ${id} under models in ${keenSettingsFile}.`;
    document.report([...path, 'llm'], message, 'warning');
  }
  const report = (name: string, message: string): void =>
    document.report([...path, 'llm', 'parameters', name], message);
  for (const name of Object.keys(parameters).filter((each) => !knownParameters.includes(each)))
    report(name, `The parameter "${name}" is not supported. Remove it. ${suggest(name, knownParameters)}`);
  const [reasoning] = levelFields.flatMap((name) => {
    const written = parameters[name] ?? '';
    const level = levelOf(written, name, id);
    if (!level && written !== '')
      report(name, `${name} cannot be ${asText(written)}. Use one of: ${reasoningLevels.join(', ')}.`);
    return level ?? [];
  });

  return {
    model: replacement,
    temperature: parameters.temperature ?? undefined,
    maxOutputTokens: parameters.maxTokens ?? undefined,
    keen: {
      isSummarizer: kindOf(node) === 'summarizerNode',
      isRootAgent: !agentId,
      agentName: agentName ?? undefined,
      sessionId: sessionId ?? '',
      requestId: requestId ?? '',
      keepsHistory: !rules.includes(noHistory),
      usesTools: kindOf(node) === 'agentNode' && !rules.includes(noTools),
      model: id && hasProvider ? `${company}:${id}` : undefined,
      topP: parameters.top_p ?? undefined,
      reasoning,
    },
  };
}

/** Keen's editor saves a level as its index in the model's own list. */
function levelOf(written: Json, field: (typeof levelFields)[number], model: string): ReasoningLevel | undefined {
  if (typeof written !== 'number') return reasoningLevels.find((level) => level === asText(written).toLowerCase());
  const usual: ReasoningLevel[] = ['low', 'medium', 'high'];
  if (field === 'effort') return ([...usual, 'max'] as const)[written];
  if (field === 'reasoningEffort')
    return (model.startsWith('gpt-5') ? (['none', ...usual, 'xhigh'] as const) : usual)[written];
  if (model.includes('flash-lite')) return (['minimal', ...usual] as const)[written];
  return (model.includes('flash') ? (['minimal', 'low', 'high'] as const) : usual)[written];
}
