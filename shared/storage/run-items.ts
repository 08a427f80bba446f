// The stored shape of a run. Both items stay small: whatever can grow is a `Stored` value.
import type { TokenCounts } from '../agent/model.ts';
import type { Checkpoint, Cookies } from '../browser/session/checkpoint.ts';
import type { Json, JsonObject } from '../core/json.ts';
import type { Sealed } from '../credentials/cipher.ts';
import type { Webhook } from '../workflow/model/graph.ts';
import type { EntryItem } from './agents.ts';
import type { Wording } from './questions.ts';
import type { Stored } from './values.ts';

export const statuses = ['queued', 'running', 'waiting', 'completed', 'failed', 'cancelled'] as const;
export type Status = (typeof statuses)[number];

export type CancelReason = 'script_failed' | 'user_requested' | 'max_steps' | 'timeout';
export type FailReason =
  | 'script_error'
  | 'no_answer'
  | 'branch_failed'
  | 'invalid_input'
  | 'model_unavailable'
  | 'model_error'
  | 'invalid_result'
  | 'interrupted'
  | 'browser_lost'
  | 'delivery_failed'
  | 'internal';

/** An error that no line of a script is to blame for. */
export function errorAt(node: string, name: string, message: string): StepError {
  return { node, name, message, file: null, line: null };
}

export type StepError = {
  node: string;
  name: string;
  message: string;
  file: string | null;
  line: number | null;
  stack?: string;
  url?: string;
  screenshot?: string;
  snapshot?: string;
  /** Of the visit that first had a `once` key. */
  runId?: string;
  result?: Json;
};

export type Via = 'selector' | 'handoff' | 'only' | 'model' | 'next' | 'else' | 'body' | 'flow' | 'error' | 'retry';

export type StepUsage = { modelCalls: number; tokens: TokenCounts };

export const noUsage: StepUsage = { modelCalls: 0, tokens: { input: 0, output: 0, cached: 0 } };

/** Its usage is absent if it called no model. */
export type Step = Partial<StepUsage> & {
  /** Its script failed, and the model finished the job. */
  fellBack?: boolean;
  node: string;
  to: string | null;
  via: Via | null;
  summary: string | null;
  ms: number;
  error: StepError | null;
};

export type Ending =
  | { status: 'completed'; outcome: string; result: Json }
  | { status: 'cancelled'; reason: CancelReason; error: StepError | null }
  | { status: 'failed'; reason: FailReason; error: StepError };

/** One node's newest value of one variable. */
export interface Output {
  node: string;
  name: string;
  value: Json;
  /** A handoff's `output`, whose fields can be pinned by their own names. */
  hasFields?: boolean;
}

/** What the caller gave, exactly. It is stored encrypted, and wiped with the run's state. */
export interface RunRequest {
  inputs: JsonObject;
  cookies: Record<string, string>;
  session: { sessionID: string; requestID: string; userID: string; userEmail: string };
  /** Signs the run's placeholders. */
  tokenKey: string;
}

export interface RunItem {
  id: string;
  workflow: string;
  version: string;
  profile?: string | undefined;
  /** The agent whose newest response is the run's. */
  rootAgent: string;
  /** Who is told when it ends or asks. A stack also tells its event bus. */
  webhooks?: Stored<Webhook[]> | undefined;
  isInAStack?: boolean | undefined;
  /** Its `ticket` is its place in the lock's queue. */
  lock?: { id: string; ticket: string } | undefined;
  hasAFinally?: boolean | undefined;
  deliver?: Stored<string> | undefined;
  retentionMs: number;
  /** When an ended run is deleted. */
  expiresAt?: number | undefined;
  status: Status;
  reason?: CancelReason | FailReason | undefined;
  outcome?: string | undefined;
  createdAt: string;
  endedAt?: string | undefined;
  /** How often it was resumed after it had ended. */
  resumes?: number;
  /** Of all its flows. */
  modelCalls?: number;
  inputTokens?: number;
  outputTokens?: number;
  cachedTokens?: number;
  /** Where `maxTokens` counts from. */
  budgetTokens?: number;
  request?: Stored<Sealed<RunRequest>> | undefined;
  /** The request as the record shows it, masked. */
  shown: Stored<{ inputs: JsonObject; message: string | null }>;
  /** When an ended run's workspace, request and browser state are to be wiped. Gone once they are. */
  keptUntil?: number | undefined;
  /** What the driver wants to remember for a resume. */
  driver?: Stored<JsonObject> | undefined;
}

/** A path that waits its turn, or a `call` node that waits for the paths before it. */
export type Pending = { node: string; via: Via } | { call: string };

export interface LoopPosition {
  node: string;
  /** A digest of the list, and how many of its items have been given. */
  list: string;
  given: number;
  /** The last of those is to be given again. */
  again?: boolean;
}

/** A step that has begun, and goes on after a time, with an answer, or when its branches have ended. */
export type Pause = Waiting | FanOut;

export interface Waiting {
  since: number;
  until: number;
  /** An answer to this ends it sooner. */
  question?: { id: string; wording: Stored<Wording>; /** A digest. */ key?: string | undefined };
}

export interface FanOut {
  since: number;
  /** Its branches' ids begin with this. */
  id: string;
  count: number;
  concurrency: number;
  /** This many branches, from the first on, have had their turn. */
  settled: number;
  items?: Stored<Json[]> | undefined;
  /** The browser that each branch starts with. */
  page: FlowItem['page'];
  cookies?: FlowItem['cookies'];
  checkpoint?: FlowItem['checkpoint'];
}

export interface Branch {
  parent: string;
  /** The node that started it, and its place among that node's branches. */
  node: string;
  index: number;
  depth: number;
  /** In place of the run's. It `hasOwnProfile` unless that came from its parent. */
  profile?: string | undefined;
  hasOwnProfile?: boolean | undefined;
  item?: Stored<Json> | undefined;
  /** The branch whose place it takes among those that run at once. Its clock goes on from that one's. */
  follows?: string | undefined;
}

export interface FlowItem {
  /** Absent for the root flow. */
  branch?: Branch | undefined;
  /** How many steps have been committed. */
  seq: number;
  /** The node to run next, and what comes after it. */
  node: string;
  agenda?: Stored<Pending[]> | undefined;
  loops?: Stored<LoopPosition[]> | undefined;
  pause?: Pause | undefined;
  /** The step with this `seq` has made an outward call. */
  actedAt?: number | undefined;
  /** The newest step, until it is certain to be in the list of steps. */
  lastStep?: Stored<Step> | undefined;
  ending?: Stored<Ending> | undefined;

  /** While `finally` runs: how the flow has ended, and where it stood. */
  closing?: Stored<{ ending: Ending; node: string; agenda: Pending[] }> | undefined;
  /** How often the node to run next has failed in a row. */
  failures?: number | undefined;
  /** How often a resume has made the flow forget that a step had acted. */
  restarts?: number | undefined;

  /** Where `maxSteps` counts from, and how much of `timeout` is spent. */
  budgetSeq: number;
  spentMs: number;

  /** Oldest first. */
  outputs?: Stored<Output[]> | undefined;
  /** Absent while it equals the run's inputs. */
  dictionary?: Stored<JsonObject> | undefined;
  /** The last value that a flow script of the root flow returned. */
  returned?: Stored<Json> | undefined;
  /** The newest step's prompts and responses, until they are certain to be published. */
  agentWrites?: Stored<EntryItem[]> | undefined;

  /** What the next browser step gets: a blank page, the checkpoint's page, or the one that a live browser holds. */
  page: 'blank' | 'saved' | 'live';
  cookies?: Stored<Sealed<Cookies>> | undefined;
  checkpoint?: Stored<Sealed<Checkpoint>> | undefined;
  /** How often in a row the browser was lost before this node could finish. */
  losses?: { node: string; count: number } | undefined;

  holder?: string | undefined;
  holderProcess?: string | undefined;
  leaseUntil?: number | undefined;

  /** Marks, which anyone may set and the holder obeys: the run is to be cancelled, or to fail for this reason. */
  cancelRequested?: boolean | undefined;
  fault?: string | undefined;

  /** In a stack: the execution that is to close the run. */
  execution?: string | undefined;
  /** The mailbox: the machine's newest task, the step that it asks for, and which execution and version asked. */
  token?: string | undefined;
  taskSeq?: number | undefined;
  taskFrom?: { since: number; version: string; joined?: string | undefined } | undefined;
  /** How many waits and branches its machines have been sent through. They fill a history as steps do. */
  detours?: number | undefined;
  /** The token of the state that waits for an answer, and the id of the last question that has got one. */
  askToken?: string | undefined;
  answered?: string | undefined;
  /** How many runners have taken up the step with this `seq`. */
  attempts?: { seq: number; count: number; lastError?: string | undefined } | undefined;
}
