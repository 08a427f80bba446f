// Each provider's code is loaded when a run first needs it.
import type { LanguageModel, ModelMessage } from 'ai';
import { LimitError } from '../core/errors.ts';
import { formatBytes, limits } from '../core/limits.ts';
import { keyNameOf, ModelError, splitModelName, type KeyedProvider, type ModelSettings } from './model.ts';

type Options = ModelMessage['providerOptions'];

export interface ProviderModel {
  model: LanguageModel;
  key?: string | undefined;
  /** These options mark a message as a cache breakpoint, for providers that need one. */
  cacheBreakpoint?: Options;
  options?: Options;
  maxOutputTokens?: number | undefined;
  signsReasoning?: boolean;
  needsUserFirst?: boolean;
  needsUserLast?: boolean;
}

// Bedrock refuses a cache point for a model that has no such cache.
const cachesOnBedrock = /anthropic\.claude-(?!instant|v2|3-(haiku|sonnet|opus|5-sonnet))/;
// Bedrock reserves quota for the longest reply that a call allows. Older models reject a limit this high.
const bedrockReplyTokens = 16_384;
const longRepliesOnBedrock = /anthropic\.claude-(?!instant|v2|3-)/;
// From version 4.6, Claude does not continue an assistant's message, whichever provider or gateway serves it.
const refusesPrefill = /claude-(?!instant|v2|3|[a-z]+-4([-.][0-5])?(-\d{8}|$))/;

export async function openProvider(name: string, settings: ModelSettings): Promise<ProviderModel> {
  return { ...(await openModel(name, settings)), needsUserLast: refusesPrefill.test(name) };
}

async function openModel(name: string, settings: ModelSettings): Promise<ProviderModel> {
  const { provider, id } = splitModelName(name);
  const common = { baseURL: settings.urls[provider], fetch: boundedFetch };
  if (provider === 'bedrock') {
    const [{ createAmazonBedrock }, { defaultProvider }] = await Promise.all([
      import('@ai-sdk/amazon-bedrock'),
      import('@aws-sdk/credential-provider-node'),
    ]);
    const cacheBreakpoint = cachesOnBedrock.test(id) ? { bedrock: { cachePoint: { type: 'default' } } } : undefined;
    return {
      model: createAmazonBedrock({ ...common, credentialProvider: defaultProvider() })(id),
      cacheBreakpoint,
      maxOutputTokens: longRepliesOnBedrock.test(id) ? bedrockReplyTokens : undefined,
      signsReasoning: true,
      needsUserFirst: true,
    };
  }

  const key = await settings.keyOf(provider);
  if (provider === 'openai-compatible') {
    const { baseURL } = common;
    if (!baseURL)
      throw new ModelError(
        `The model ${name} has no address. Set ${settings.place === 'stack' ? "the construct's modelUrl" : 'STEPWRIGHT_MODEL_URL'}.`,
      );
    const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
    return { key, model: createOpenAICompatible({ ...common, name: provider, baseURL, apiKey: key })(id) };
  }
  if (!key) throw new ModelError(`There is no key for ${provider}. ${keyRemedy(provider, settings)}`);
  if (provider === 'anthropic') {
    const { createAnthropic } = await import('@ai-sdk/anthropic');
    return {
      key,
      model: createAnthropic({ ...common, apiKey: key })(id),
      cacheBreakpoint: { anthropic: { cacheControl: { type: 'ephemeral' } } },
      signsReasoning: true,
    };
  }
  const { createOpenAI } = await import('@ai-sdk/openai');
  // Without `store: false`, OpenAI would keep every page that it is sent.
  return { key, model: createOpenAI({ ...common, apiKey: key })(id), options: { openai: { store: false } } };
}

export function keyRemedy(provider: KeyedProvider, { place }: ModelSettings): string {
  return `Store one with "model set-key ${provider}${place === 'stack' ? ' --stack NAME"' : `", or set ${keyNameOf(provider)}`}.`;
}

/** Follows no redirect, which would leak the key, and limits the reply's size, so that it cannot fill the memory. */
const boundedFetch: typeof fetch = async (url, init) => {
  const response = await fetch(url, { ...init, redirect: 'manual' });
  let bytes = 0;
  const bound = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      if ((bytes += chunk.length) > limits.modelReplyBytes)
        throw new LimitError(`Its reply is over the limit of ${formatBytes(limits.modelReplyBytes)}.`);
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body?.pipeThrough(bound), response);
};
