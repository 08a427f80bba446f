// One call to a model, through the `ai` SDK.
import { APICallError, generateText, jsonSchema, RetryError, tool } from 'ai';
import { asError, LimitError } from '../core/errors.ts';
import { cutText } from '../core/text.ts';
import { ModelError, splitModelName, type Ask, type ModelSettings } from './model.ts';
import { keyRemedy, openProvider } from './providers.ts';

/** The SDK waits as Retry-After says, or else 2 s and then twice as long each time. */
const retries = 4;
const tooLarge = /context.(length|window|size)|too (long|large)|too many (input )?tokens|maximum.{0,30}tokens/i;

// The SDK would print these to stdout, which belongs to the result.
globalThis.AI_SDK_LOG_WARNINGS = false;

export async function openClient(name: string, settings: ModelSettings): Promise<Ask> {
  const { model, key, cacheMark, options } = await openProvider(name, settings);

  const ask: Ask = async ({ system, messages, tools, stableUpTo }, abortSignal) => {
    const offered = tools.map(
      ({ name, description, schema }) =>
        [name, tool({ description, inputSchema: jsonSchema(schema), strict: false })] as const,
    );
    const { text, toolCalls, responseMessages, usage, finishReason } = await generateText({
      model,
      instructions: system || undefined,
      messages: messages.map((message, index) =>
        stableUpTo.includes(index) ? { ...message, providerOptions: cacheMark } : message,
      ),
      tools: offered.length > 0 ? Object.fromEntries(offered) : undefined,
      providerOptions: options,
      maxRetries: retries,
      abortSignal,
    });
    return {
      text,
      calls: toolCalls.map(({ toolCallId, toolName, input }) => ({ id: toolCallId, name: toolName, input })),
      message: responseMessages.find(({ role }) => role === 'assistant'),
      tokens: {
        input: countOf(usage.inputTokens),
        output: countOf(usage.outputTokens),
        cached: countOf(usage.inputTokenDetails.cacheReadTokens),
      },
      end: finishReason === 'content-filter' ? 'refused' : finishReason === 'length' ? 'cut off' : 'whole',
    };
  };

  return (prompt, signal) =>
    ask(prompt, signal).catch((thrown: unknown) => {
      signal.throwIfAborted();
      const message = explain(name, settings, thrown);
      throw new ModelError(key ? message.replaceAll(key, '[the key]') : message);
    });
}

/** A negative count would win a budget back. */
function countOf(tokens = 0): number {
  return Math.min(Math.max(Math.round(tokens), 0), 1e9);
}

function explain(name: string, settings: ModelSettings, thrown: unknown): string {
  const error = asError(RetryError.isInstance(thrown) ? thrown.lastError : thrown);
  const { statusCode = 0, responseBody = '' } = APICallError.isInstance(error) ? error : {};
  const cause = error.cause instanceof LimitError ? error.cause : error;
  const said = `${statusCode > 0 ? `${statusCode}: ` : ''}${cutText(cause.message.split('\n')[0] ?? '', 1000)}`;
  if (statusCode === 401 || statusCode === 403)
    return `The provider of ${name} does not accept the key (${said}). ${keyRemedy(splitModelName(name).provider, settings)}`;
  if (statusCode === 413 || (statusCode === 400 && tooLarge.test(error.message + responseBody))) {
    return `The page or the prompt is too large for ${name} (${said}). Choose a model with a larger context, or script this node.`;
  }
  if (RetryError.isInstance(thrown) && thrown.reason === 'maxRetriesExceeded')
    return `The model ${name} gave no answer in ${retries + 1} tries (${said}). Try again later, and check its address and your quota.`;
  return `The call to ${name} failed (${said}). Check the model's name and address with "doctor".`;
}
