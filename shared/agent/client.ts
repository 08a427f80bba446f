// Calls a model through the `ai` SDK.
import { generateText, jsonSchema, tool, type FinishReason } from 'ai';
import { mapText, own } from '../core/json.ts';
import { explain } from './failures.ts';
import type { CallModel, ModelReply, ModelSettings } from './model.ts';
import {
  joinUserMessages,
  toHistoryMessage,
  withOriginalNames,
  withSafeNames,
  withUserAtEnds,
} from './provider-quirks.ts';
import { openProvider } from './providers.ts';

/**
 * The SDK follows a Retry-After of under a minute. Otherwise it waits 2 s, and doubles that for each retry.
 * That makes 62 s in all, which outlasts a quota that refills each minute.
 */
const retries = 5;

// The SDK would print its warnings to stdout, which is reserved for the command's result.
globalThis.AI_SDK_LOG_WARNINGS = false;

export async function openClient(name: string, settings: ModelSettings): Promise<CallModel> {
  const provider = await openProvider(name, settings);
  const { model, key, cacheBreakpoint, options, maxOutputTokens, signsReasoning } = provider;

  const callModel: CallModel = async (prompt, abortSignal) => {
    // Half of a surrogate pair makes the request invalid JSON to a provider.
    const { system, messages, tools, stableUpTo, sampling = {} } = mapText(prompt, (text) => text.toWellFormed());
    // `strict` stays unset: most models on Bedrock reject the field, even when it is false.
    const offered = tools.map(
      ({ name, description, schema }) =>
        [name, tool({ description, inputSchema: jsonSchema(withSafeNames(schema)) })] as const,
    );
    // Providers that support cache markers join consecutive messages themselves.
    const marked = cacheBreakpoint
      ? messages.map((message, index) =>
          stableUpTo.includes(index) ? { ...message, providerOptions: cacheBreakpoint } : message,
        )
      : joinUserMessages(messages);
    const {
      text,
      toolCalls,
      responseMessages,
      usage,
      finishReason,
      rawFinishReason,
      warnings = [],
    } = await generateText({
      model,
      instructions: system || undefined,
      messages: withUserAtEnds(marked, provider),
      tools: offered.length > 0 ? Object.fromEntries(offered) : undefined,
      providerOptions: options,
      ...sampling,
      maxOutputTokens: sampling.maxOutputTokens ?? maxOutputTokens,
      maxRetries: retries,
      abortSignal,
    });
    return {
      text,
      calls: toolCalls.map(({ toolCallId, toolName, input }) => ({
        id: toolCallId,
        name: toolName,
        input: withOriginalNames(tools.find(({ name }) => name === toolName)?.schema ?? {}, input),
      })),
      message: toHistoryMessage(responseMessages.find((message) => message.role === 'assistant')),
      signsReasoning,
      tokens: {
        input: countOf(usage.inputTokens),
        output: countOf(usage.outputTokens),
        cached: countOf(usage.inputTokenDetails.cacheReadTokens),
      },
      warnings: warnings.flatMap((warning) =>
        warning.type === 'unsupported' && own(sampling, warning.feature) !== undefined
          ? (warning.details ?? `${warning.feature} is not supported`)
          : [],
      ),
      end: endOf(finishReason, rawFinishReason),
    };
  };

  return (prompt, signal) =>
    callModel(prompt, signal).catch((thrown: unknown) => {
      signal.throwIfAborted();
      throw explain(thrown, name, settings, key);
    });
}

function endOf(reason: FinishReason, raw: string | undefined): ModelReply['end'] {
  if (reason === 'content-filter') return 'refused';
  // The SDK maps this raw reason for Anthropic, but not for Bedrock.
  return reason === 'length' || raw === 'model_context_window_exceeded' ? 'cut off' : 'whole';
}

/** Clamps a provider's token count, because a negative one would refill the budget. */
function countOf(tokens = 0): number {
  return Math.min(Math.max(Math.round(tokens), 0), 1e9);
}
