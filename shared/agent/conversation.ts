import type { AssistantModelMessage, ModelMessage, ToolModelMessage, ToolResultPart } from 'ai';
import type { ModelReply, Prompt, ToolCall, ToolSpec } from './model.ts';

/** This many characters of earlier pages may stay in the prompt for the sake of signed reasoning. */
const keptPageChars = 200_000;
/** A picture takes about as many tokens as this much text. */
const pictureChars = 6000;

/**
 * The messages of one step. They are only appended to, so a provider can cache everything but the current page.
 *
 * Claude needs its reasoning back, and accepts it only after the very prompt that led to it. So once a reply has
 * signed reasoning, earlier pages stay. When they grow too large, they and the reasoning are dropped together.
 */
export class Conversation {
  readonly #system: string;
  readonly #tools: ToolSpec[];
  /** These have no pages, and no signed reasoning. */
  readonly #messages: ModelMessage[];
  #verbatim: { messages: ModelMessage[]; pageChars: number } | undefined;
  #lastSent = { messages: [] as ModelMessage[], pageChars: 0 };

  constructor(system: string, task: string, tools: ToolSpec[]) {
    this.#system = system;
    this.#tools = tools;
    this.#messages = [{ role: 'user', content: task }];
  }

  /** `results` has one entry for each tool call. If the reply has no calls, its one entry is a message to the model. */
  add({ message, calls, signsReasoning }: ModelReply, results: string[]): void {
    const answer = resultsMessage(calls, results);
    const unsigned = signsReasoning ? withoutReasoning(message) : message;
    this.#messages.push(unsigned, answer);

    const { messages, pageChars } = this.#lastSent;
    const hasSigned = this.#verbatim !== undefined || unsigned.content.length < message.content.length;
    this.#verbatim =
      hasSigned && pageChars <= keptPageChars ? { messages: [...messages, message, answer], pageChars } : undefined;
  }

  /** `text` and `png` show the current page. */
  promptWith(text: string, png?: Buffer): Prompt {
    const messages = [...(this.#verbatim?.messages ?? this.#messages)];
    const last = messages.at(-1);
    // Many local models reject a user message that directly follows a tool message.
    if (last?.role === 'tool') messages[messages.length - 1] = withText(last, text);
    else messages.push({ role: 'user', content: text });
    const stableUpTo = [0, messages.length - 2];
    if (png)
      messages.push({
        role: 'user',
        content: [{ type: 'file', mediaType: 'image/png', data: png.toString('base64') }],
      });
    this.#lastSent = { messages, pageChars: (this.#verbatim?.pageChars ?? 0) + text.length + (png ? pictureChars : 0) };
    return { system: this.#system, messages, tools: this.#tools, stableUpTo };
  }
}

/** Answers each tool call with the result at its index. With no calls, the results are the user's message. */
export function resultsMessage(calls: Pick<ToolCall, 'id' | 'name'>[], results: string[]): ModelMessage {
  if (calls.length === 0) return { role: 'user', content: results.join('\n') };
  const content = calls.map(({ id, name }, index): ToolResultPart => ({
    type: 'tool-result',
    toolCallId: id,
    toolName: name,
    output: { type: 'text', value: results[index] ?? '' },
  }));
  return { role: 'tool', content };
}

function withoutReasoning({ role, content }: AssistantModelMessage): AssistantModelMessage {
  return { role, content: typeof content === 'string' ? content : content.filter(({ type }) => type !== 'reasoning') };
}

function withText({ content }: ToolModelMessage, text: string): ToolModelMessage {
  const last = content.at(-1) as ToolResultPart & { output: { value: string } };
  return {
    role: 'tool',
    content: content.with(-1, { ...last, output: { type: 'text', value: `${last.output.value}\n\n${text}` } }),
  };
}
