// What a parsed Keen project has beyond a workflow's own fields.
import type { ReasoningLevel } from '../../contract/nodes/formats.ts';
import type { JsonObject } from '../../core/json.ts';

export const keenVersion = '15.3';

/** Keen keeps these in its console. Here they are in a file beside `src/`. */
export const keenSettingsFile = 'stepwright.yaml';
export const keenToolsFile = 'src/keen-tools.json';

export interface KeenProjectSettings {
  /** With `reference`, scripts and nodes behave as they do in a workflow file. */
  version: typeof keenVersion | 'reference';
  /** Its scripts get their props as text, and the body alone from `system/http`. */
  hasOlderScripts: boolean;
  /** What `system/settings` reads. */
  settings: JsonObject;
  /** The entries of `keen-tools.json`, by name. */
  tools: Map<string, JsonObject>;
  /** The agents that could get the run's message, by the run's first node. */
  rootAgents: Map<string, string[]>;
}

/** An `llm` node that was an agentNode or a summarizerNode. */
export interface KeenAgent {
  isSummarizer: boolean;
  /** The node has no `agentId`, and so speaks for the run's root agent. */
  isRootAgent: boolean;
  agentName?: string | undefined;
  /** These templates replace the run's own ids. */
  sessionId: string;
  requestId: string;
  keepsHistory: boolean;
  usesTools: boolean;
  /** The summarizer's key. */
  summary?: string | undefined;
  /** The model that the project names, if Stepwright has its provider. Any model that is set comes before it. */
  model?: string | undefined;
  topP?: number | undefined;
  reasoning?: ReasoningLevel | undefined;
}
