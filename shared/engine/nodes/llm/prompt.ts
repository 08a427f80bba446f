import type { ModelMessage } from 'ai';
import { ModelError, type Prompt } from '../../../agent/model.ts';
import { jsonBytes } from '../../../core/json.ts';
import { formatBytes, limits } from '../../../core/limits.ts';
import type { LlmNode } from '../../../workflow/model/graph.ts';
import type { StepContext } from '../../context.ts';

export type Line = LlmNode['prompts'][number];

/** Masks the lines, and sorts them into the system text and the messages. */
export function fromLines({ secrets }: StepContext, lines: Line[], agent: string): Pick<Prompt, 'system' | 'messages'> {
  const all = secrets.mask(lines).filter(({ content }) => content.trim() !== '');
  if (all.length === 0)
    throw new ModelError(`There is nothing to ask. Give the node prompts, or its agent "${agent}" a root prompt.`);
  // Providers take system text only at the start, and need a message after it.
  const isOnlySystem = all.every(({ role }) => role === 'system');
  const system = all.filter(({ role }) => role === 'system' && !isOnlySystem).map(({ content }) => content);
  const messages = all.flatMap(({ role, content }): ModelMessage[] =>
    role === 'assistant' ? [{ role, content }] : role === 'user' || isOnlySystem ? [{ role: 'user', content }] : [],
  );
  return { system: system.join('\n\n'), messages };
}

export function checkSize(prompt: Prompt): Prompt {
  if (jsonBytes([prompt.system, prompt.messages]) <= limits.promptBytes) return prompt;
  throw new ModelError(`The prompts pass the limit of ${formatBytes(limits.promptBytes)}. Give the model less.`);
}
