export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
export type JsonObject = Record<string, Json>;
export type Status = 'queued' | 'running' | 'waiting' | 'completed' | 'failed' | 'cancelled';

export interface StepError {
  node: string;
  name: string;
  message: string;
  file: string | null;
  line: number | null;
  stack?: string;
  url?: string;
  /** Paths that begin with `downloads/`. */
  screenshot?: string;
  snapshot?: string;
}

export interface Tokens {
  input: number;
  output: number;
  /** The part of `input` that was read from a cache. */
  cached: number;
}

export interface Step {
  node: string;
  to: string | null;
  via: string | null;
  summary: string | null;
  ms: number;
  /** Its script failed, and the model finished the job. */
  fellBack: boolean;
  modelCalls: number;
  tokens: Tokens;
  error: StepError | null;
}

export interface Question {
  id: string;
  node: string;
  text: string;
  schema: JsonObject | null;
  secret: boolean;
  expiresAt: string;
}

export interface RunFile {
  path: string;
  size: number;
}

export interface RunSummary {
  id: string;
  workflow: string;
  version: string;
  status: Status;
  ok: boolean | null;
  reason: string | null;
  outcome: string | null;
  createdAt: string;
  endedAt: string | null;
}

export interface Run extends RunSummary {
  error: StepError | null;
  result: Json;
  response: Json;
  message: string | null;
  question: string | null;
  questions: Question[];
  variables: JsonObject;
  dictionary: JsonObject;
  modelCalls: number;
  tokens: Tokens;
  steps: Step[];
  files: RunFile[];
}

export interface RunEvent {
  seq: number;
  time: string;
  type: string;
  node: string | null;
  text?: string;
  [detail: string]: Json | undefined;
}

export interface WorkflowNode {
  key: string;
  name: string;
  type: string;
  edges: { to: string; kind: string; label?: string }[];
  scripted: boolean;
  /** Whether it calls the model. */
  model: 'always' | 'sometimes' | 'never';
}

export interface NodeStats {
  node: string;
  steps: number;
  medianMs: number;
  failures: number;
  fallbacks: number;
  modelCalls: number;
}

export interface NodeSettings {
  description: string | null;
  instructions: string | null;
  script: string | null;
  onScriptFailure: 'fallback' | 'cancel' | 'error' | null;
  props: JsonObject | null;
}

export interface NodeDetails extends NodeSettings {
  /** A change must name it, and is refused if the node has changed since. */
  revision: string;
  /** The files in the node's folder. */
  scripts: string[];
}

export interface ScriptProposal {
  script: string;
  diff: string;
  isARepair: boolean;
}

export interface Workflow {
  name: string;
  title: string;
  description: string | null;
  profile: string | null;
  editable: boolean;
  version: string;
  inputs: JsonObject | null;
  entries: string[];
  graph: {
    start: string | null;
    finally: string | null;
    nodes: WorkflowNode[];
  };
  triggers: JsonObject[];
}

export interface Upload {
  name: string;
  content: Blob | Uint8Array | string;
}

export interface StartOptions {
  inputs?: JsonObject;
  /** Files, or the ids that `upload` gave. To repeat a call under one `idempotencyKey`, pass ids. */
  uploads?: (Upload | string)[];
  profile?: string;
  message?: string;
  cookies?: Record<string, string>;
  sessionId?: string;
  userId?: string;
  userEmail?: string;
  entry?: string;
  /** The same key and options give the same run. Default: a new key for this call. */
  idempotencyKey?: string;
}

export interface WaitOptions {
  /** Answers each question. Without it, a run that asks is returned as `waiting`. */
  onQuestion?: (question: Question) => Json | Promise<Json>;
}

export interface ClientOptions {
  /** Without `/v1`. */
  url: string;
  key: string;
  /** How often a call that can be repeated is tried. Default: 8. */
  attempts?: number;
  /** Stops every call of this client. A run goes on. */
  signal?: AbortSignal;
}
