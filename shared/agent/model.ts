// What the rest of Stepwright knows of a model. Only client.ts and providers.ts load a provider's code.
import type { ModelMessage } from 'ai';
import { modelNamePattern, modelNameRemedy } from '../contract/nodes/formats.ts';
import type { Tokens } from '../contract/run.ts';
import { InputError, StepwrightError } from '../core/errors.ts';
import type { JsonObject } from '../core/json.ts';
import { modelKeys, type Profiles } from '../credentials/profiles.ts';

export const keyedProviders = ['anthropic', 'openai', 'openai-compatible'] as const;
export type KeyedProvider = (typeof keyedProviders)[number];
export type Provider = KeyedProvider | 'bedrock';

/** What the operator has set up. No workflow chooses an address or a key. */
export interface ModelSettings {
  /** For a node whose workflow names no model. */
  name: string | undefined;
  urls: Partial<Record<Provider, string | undefined>>;
  keyOf(provider: KeyedProvider): Promise<string | undefined>;
  /** Where the operator sets these things. */
  place: 'machine' | 'stack';
}

export interface ToolSpec {
  name: string;
  description: string;
  schema: JsonObject;
}

export interface Prompt {
  system: string;
  messages: ModelMessage[];
  tools: ToolSpec[];
  /** The indexes of the messages up to which the next prompt will be the same. */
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
  /** The reply as it goes back into the next prompt. */
  message: ModelMessage;
  tokens: Tokens;
  end: 'whole' | 'cut off' | 'refused';
}

export type Ask = (prompt: Prompt, signal: AbortSignal) => Promise<ModelReply>;

export class ModelError extends StepwrightError {
  constructor(message: string, options?: ErrorOptions) {
    super('ModelError', message, options);
  }
}

/** The provider objects to what the prompt holds, so another prompt may pass. */
export class RejectedPrompt extends ModelError {}

export function splitModelName(name: string): { provider: Provider; id: string } {
  const at = name.indexOf(':');
  return { provider: name.slice(0, at) as Provider, id: name.slice(at + 1) };
}

/** The key under which the operator's credentials hold a provider's key, and the variable that overrides it locally. */
export function keyNameOf(provider: KeyedProvider): string {
  return `${provider.toUpperCase().replace('-', '_')}_API_KEY`;
}

export async function storedKey(operator: Profiles, provider: KeyedProvider): Promise<string | undefined> {
  return (await operator.get(modelKeys))?.[keyNameOf(provider)]?.value;
}

/** `setting` says where the operator gave it. */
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
