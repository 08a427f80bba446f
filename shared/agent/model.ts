// The model interface that the rest of Stepwright uses. Only client.ts and providers.ts load a provider's code.
import type { AssistantModelMessage, ModelMessage } from 'ai';
import { modelNamePattern, modelNameRemedy, type ReasoningLevel } from '../contract/nodes/formats.ts';
import type { Tokens } from '../contract/run.ts';
import { InputError, StepwrightError } from '../core/errors.ts';
import type { JsonObject } from '../core/json.ts';
import { modelKeys, type Profiles } from '../credentials/profiles.ts';

export const keyedProviders = ['anthropic', 'openai', 'openai-compatible'] as const;
export type KeyedProvider = (typeof keyedProviders)[number];
export type Provider = KeyedProvider | 'bedrock';

/** The operator's settings. A workflow can never choose a URL or a key. */
export interface ModelSettings {
  /** This is the default model, for a node whose workflow names none. */
  name: string | undefined;
  urls: Partial<Record<Provider, string | undefined>>;
  keyOf(provider: KeyedProvider): Promise<string | undefined>;
  /** This says where the settings were made, so that an error can name the right remedy. */
  place: 'machine' | 'stack';
}

export interface ToolSpec {
  name: string;
  description: string;
  schema: JsonObject;
}

/** A setting that is absent is left to the provider. */
export interface Sampling {
  temperature?: number | undefined;
  topP?: number | undefined;
  maxOutputTokens?: number | undefined;
  reasoning?: ReasoningLevel | undefined;
}

export interface Prompt {
  sampling?: Sampling;
  system: string;
  messages: ModelMessage[];
  tools: ToolSpec[];
  /** These are the cache breakpoints: the next prompt will be identical up to the message at each index. */
  stableUpTo: number[];
}

export interface ToolCall {
  id: string;
  name: string;
  input: unknown;
}

export interface ModelReply {
  text: string;
  calls: ToolCall[];
  /** This is the reply in the form that goes into the next prompt. */
  message: AssistantModelMessage;
  /** If set, the provider rejects this reply's reasoning once anything before it has changed. */
  signsReasoning?: boolean | undefined;
  tokens: Tokens;
  /** These name the sampling settings that the model does not take as they were given. */
  warnings?: string[];
  end: 'whole' | 'cut off' | 'refused';
}

export type CallModel = (prompt: Prompt, signal: AbortSignal) => Promise<ModelReply>;

export class ModelError extends StepwrightError {
  constructor(message: string, options?: ErrorOptions) {
    super('ModelError', message, options);
  }
}

/** The provider rejected the prompt's content, so a different prompt may succeed. */
export class RejectedPrompt extends ModelError {}

export function splitModelName(name: string): { provider: Provider; id: string } {
  const at = name.indexOf(':');
  return { provider: name.slice(0, at) as Provider, id: name.slice(at + 1) };
}

/** Returns the name that a provider's key is stored under. Locally, that environment variable overrides it. */
export function keyNameOf(provider: KeyedProvider): string {
  return `${provider.toUpperCase().replace('-', '_')}_API_KEY`;
}

export async function storedKey(operator: Profiles, provider: KeyedProvider): Promise<string | undefined> {
  return (await operator.get(modelKeys))?.[keyNameOf(provider)]?.value;
}

/** Returns the name if it is valid. `setting` names the variable or property for the error message. */
export function checkedModel(setting: string, name: string | undefined): string | undefined {
  if (name === undefined || modelNamePattern.test(name)) return name;
  throw new InputError(`${setting} is "${name}", and ${modelNameRemedy}.`);
}

export function checkedModelUrl(setting: string, url: string | undefined): string | undefined {
  const parsed = url === undefined ? undefined : URL.parse(url);
  if (parsed === undefined || (parsed && /^https?:$/.test(parsed.protocol) && !parsed.username && !parsed.password))
    return url;
  throw new InputError(
    `${setting} must be an http or https address with no key in it, such as http://127.0.0.1:11434/v1.`,
  );
}
