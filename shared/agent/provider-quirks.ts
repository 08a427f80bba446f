// Works around providers that reject messages and tool schemas which the SDK accepts, even their own replies.
import type { AssistantContent, AssistantModelMessage, ModelMessage, UserContent } from 'ai';
import { isObject, type JsonObject } from '../core/json.ts';
import { propertiesOf, requiredOf } from '../workflow/schemas/coerce.ts';

type AssistantPart = Exclude<AssistantContent, string>[number];

/** Returns the model's reply in a form that the provider accepts in the next prompt. */
export function toHistoryMessage(reply: AssistantModelMessage | undefined): AssistantModelMessage {
  const content = partsOf(reply?.content ?? []).flatMap((part): AssistantPart[] => {
    if (part.type === 'text') return part.text.trim() ? [part] : [];
    // Providers validate tool names in earlier messages too, including a name that the model made up.
    if (part.type === 'tool-call')
      return [{ ...part, toolName: part.toolName.replace(/[^\w-]/g, '_').slice(0, 64) || '_' }];
    return [part];
  });
  // An empty reply needs some text, because roles must alternate and reasoning alone is rejected.
  const isEmpty = content.every(({ type }) => type === 'reasoning');
  return { role: 'assistant', content: isEmpty ? '(No reply.)' : content };
}

/** Adds a short user message at each end where the provider needs one and the prompt has the assistant's. */
export function withUserAtEnds(
  messages: ModelMessage[],
  { needsUserFirst, needsUserLast }: { needsUserFirst?: boolean; needsUserLast?: boolean },
): ModelMessage[] {
  const padding = (isNeeded: boolean | undefined, at: number, content: string): ModelMessage[] =>
    isNeeded && messages.at(at)?.role === 'assistant' ? [{ role: 'user', content }] : [];
  return [...padding(needsUserFirst, 0, 'Begin.'), ...messages, ...padding(needsUserLast, -1, 'Continue.')];
}

/** Joins consecutive user messages, which the chat templates of many local models reject. */
export function joinUserMessages(messages: ModelMessage[]): ModelMessage[] {
  const joined: ModelMessage[] = [];
  for (const message of messages) {
    const last = joined.at(-1);
    if (last?.role === 'user' && message.role === 'user')
      joined[joined.length - 1] = { role: 'user', content: [...partsOf(last.content), ...partsOf(message.content)] };
    else joined.push(message);
  }
  return joined;
}

function partsOf<Parts extends Exclude<AssistantContent | UserContent, string>>(
  content: string | Parts,
): Parts | [{ type: 'text'; text: string }] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content;
}

const safeName = /^[\w.-]{1,64}$/;

/** Gives an alias to each parameter whose name Anthropic would reject. The original name becomes its title. */
export function withSafeNames(schema: JsonObject): JsonObject {
  const aliases = aliasesIn(schema);
  if (aliases.size === 0) return schema;
  const properties = Object.entries(propertiesOf(schema)).map(([name, property]) => {
    const alias = aliases.get(name);
    return alias ? [alias, { ...(isObject(property) && property), title: name }] : [name, property];
  });
  return {
    ...schema,
    properties: Object.fromEntries(properties) as JsonObject,
    required: requiredOf(schema).map((name) => (typeof name === 'string' && aliases.get(name)) || name),
  };
}

/** Returns a tool call's input with the aliases changed back to the names in `schema`. */
export function withOriginalNames(schema: JsonObject, input: unknown): unknown {
  if (!isObject(input)) return input;
  const names = new Map([...aliasesIn(schema)].map(([name, alias]) => [alias, name]));
  return Object.fromEntries(Object.entries(input).map(([key, value]) => [names.get(key) ?? key, value]));
}

function aliasesIn(schema: JsonObject): Map<string, string> {
  const names = Object.keys(propertiesOf(schema));
  const aliases = new Map<string, string>();
  for (const [index, name] of names.entries()) {
    if (safeName.test(name)) continue;
    let alias = `input_${index + 1}`;
    while (names.includes(alias)) alias += '_';
    aliases.set(name, alias);
  }
  return aliases;
}
