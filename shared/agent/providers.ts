// Each provider's code is loaded when a run first needs it.
import type { LanguageModel, ModelMessage } from 'ai';
import { LimitError } from '../core/errors.ts';
import { formatBytes, limits } from '../core/limits.ts';
import { keyNameOf, ModelError, splitModelName, type ModelSettings, type Provider } from './model.ts';

type Options = ModelMessage['providerOptions'];

export interface ProviderModel {
  model: LanguageModel;
  key?: string | undefined;
  /** Marks a message as the end of what can be cached, where the provider needs to be told. */
  cacheMark?: Options;
  options?: Options;
}

// Bedrock refuses a cache point for a model that has no such cache.
const cachesOnBedrock = /anthropic\.claude-(?!instant|v2|3-(haiku|sonnet|opus|5-sonnet))/;

export async function openProvider(name: string, settings: ModelSettings): Promise<ProviderModel> {
  const { provider, id } = splitModelName(name);
  const common = { baseURL: settings.urls[provider], fetch: boundedFetch };
  if (provider === 'bedrock') {
    const [{ createAmazonBedrock }, { defaultProvider }] = await Promise.all([
      import('@ai-sdk/amazon-bedrock'),
      import('@aws-sdk/credential-provider-node'),
    ]);
    const cacheMark = cachesOnBedrock.test(id) ? { bedrock: { cachePoint: { type: 'default' } } } : undefined;
    return { model: createAmazonBedrock({ ...common, credentialProvider: defaultProvider() })(id), cacheMark };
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
      cacheMark: { anthropic: { cacheControl: { type: 'ephemeral' } } },
    };
  }
  const { createOpenAI } = await import('@ai-sdk/openai');
  // Otherwise OpenAI keeps each page for later calls to refer to.
  return { key, model: createOpenAI({ ...common, apiKey: key })(id), options: { openai: { store: false } } };
}

export function keyRemedy(provider: Provider, { place }: ModelSettings): string {
  if (provider === 'bedrock') {
    return place === 'stack'
      ? 'Deploy again, so that the stack is granted this model, and see that the account may use it.'
      : 'Check your AWS credentials, AWS_REGION, and that the account may use this model.';
  }
  return `Store one with "model set-key ${provider}${place === 'stack' ? ' --stack NAME"' : `", or set ${keyNameOf(provider)}`}.`;
}

/** A redirect would take the key elsewhere, and an endless reply would fill the memory. */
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
