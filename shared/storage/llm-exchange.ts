import type { AssistantModelMessage, ModelMessage } from 'ai';
import type { JsonObject } from '../core/json.ts';
import type { AgentEntry } from './agent-entries.ts';

/** An `llm` node's work on one question, which takes several steps if the model calls tools. */
export interface Exchange {
  /** The node to which a tool returns. */
  node: string;
  /** The root prompt that is being answered. */
  question?: AgentEntry | undefined;
  rounds: Round[];
  /** The call that is under way, or has just returned. */
  call?: RunningCall | undefined;
  /** The tools that have acted and then failed, or are in doubt. The model cannot call them again. */
  barred: string[];
  /** The first prompt. Claude accepts its earlier reasoning only if that stays as it was. */
  prompt?: { system: string; messages: ModelMessage[] };
  /** A Keen agent, its conversation, and the key of the last root prompt that it has read. */
  keen?: { agent: string; sessionId: string; chat: string; lastPrompt: string | undefined };
}

/** One reply of the model, and the results of its calls so far. */
export interface Round {
  message: AssistantModelMessage;
  calls: { id: string; name: string; input: unknown }[];
  results: string[];
}

export interface RunningCall {
  id: string;
  tool: string;
  args: JsonObject;
  /** What the tool has returned so far, or why it has failed. */
  result?: string;
  hasFailed?: boolean;
  /** A step of the tool that is not idempotent has made an outward call. */
  hasActed?: boolean;
  /** Nobody knows what a site has received from one of its steps. An `error` edge may have handled that. */
  isInDoubt?: boolean;
}
