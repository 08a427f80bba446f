import type { ModelMessage, ToolModelMessage, ToolResultPart } from 'ai';
import type { ModelReply, Prompt, ToolSpec } from './model.ts';

/** The messages of one step. They are only appended to, so a provider can cache everything but the current page. */
export class Conversation {
  readonly #system: string;
  readonly #tools: ToolSpec[];
  readonly #messages: ModelMessage[];

  constructor(system: string, task: string, tools: ToolSpec[]) {
    this.#system = system;
    this.#tools = tools;
    this.#messages = [{ role: 'user', content: task }];
  }

  /** `results` has one entry for each tool call. If the reply has no calls, its one entry is a message to the model. */
  add({ message, calls }: ModelReply, results: string[]): void {
    this.#messages.push(message);
    const content = calls.map(({ id, name }, index): ToolResultPart => ({
      type: 'tool-result',
      toolCallId: id,
      toolName: name,
      output: { type: 'text', value: results[index] ?? '' },
    }));
    this.#messages.push(calls.length > 0 ? { role: 'tool', content } : { role: 'user', content: results.join('\n') });
  }

  /** `text` and `png` show the current page. They are in this prompt only, and in no later one. */
  promptWith(text: string, png?: Buffer): Prompt {
    const messages = [...this.#messages];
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
    return { system: this.#system, messages, tools: this.#tools, stableUpTo };
  }
}

function withText({ content }: ToolModelMessage, text: string): ToolModelMessage {
  const last = content.at(-1) as ToolResultPart & { output: { value: string } };
  return {
    role: 'tool',
    content: content.with(-1, { ...last, output: { type: 'text', value: `${last.output.value}\n\n${text}` } }),
  };
}
