// The stored shape of a run. The item stays small, because whatever can grow is a `Stored` value.
import type { Sealed } from '../core/cipher.ts';
import type { Json, JsonObject } from '../core/json.ts';
import type { Actor } from './access.ts';
import type { EvidenceLevel } from './evidence.ts';
import type { Status, StepError } from './run.ts';

/** A JSON value of any size, held either inline or by reference, in an item that must stay small. */
export type Stored<T> = ({ json: string } | { record: string; chunks: number } | { blob: string }) & {
  /** Another flow owns the value, and will discard it. */
  borrowed?: true;
  _holds?: T;
};

export type CancelReason = 'script_failed' | 'user_requested' | 'max_steps' | 'timeout';
export type FailReason =
  | 'script_error'
  | 'no_answer'
  | 'branch_failed'
  | 'batch_stopped'
  | 'invalid_input'
  | 'model_unavailable'
  | 'model_error'
  | 'invalid_result'
  | 'interrupted'
  | 'browser_lost'
  | 'delivery_failed'
  | 'rehearsal_failed'
  | 'internal';

export type Ending =
  | { status: 'completed'; outcome: string; result: Json }
  | { status: 'cancelled'; reason: CancelReason; error: StepError | null }
  | { status: 'failed'; reason: FailReason; error: StepError };

/** An error that no line of a script has caused. */
export function errorAt(node: string, name: string, message: string): StepError {
  return { node, name, message, file: null, line: null };
}

/** The caller's request, unmasked. It is stored encrypted, and wiped with the run's state. */
export interface RunRequest {
  inputs: JsonObject;
  cookies: Record<string, string>;
  session: { sessionID: string; requestID: string; userID: string; userEmail: string };
  /** These two are set only in a Keen project. The settings override the project's. */
  settings?: JsonObject | undefined;
  rootAgent?: string | undefined;
  /** Signs the run's credential placeholders. */
  tokenKey: string;
}

export interface Webhook {
  url: string;
  /** A credential token, such as `##WEBHOOK_SECRET##`. */
  secret: string;
}

/** The workflow's settings that closing a run needs, copied here so that the workflow need not be loaded. */
export interface ClosingSettings {
  webhooks?: Stored<Webhook[]>;
  hasAFinally?: boolean;
  deliver?: Stored<string>;
  retentionMs: number;
}

/** How a run ended. Reopening it clears all of these. */
export interface RunEnd {
  reason?: CancelReason | FailReason;
  outcome?: string;
  endedAt?: string;
  /** When the workspace, the request and the browser state are to be wiped. It is removed once they are. */
  keptUntil?: number;
  /** When the whole run is to be deleted. */
  expiresAt?: number;
}

/** How many items of the run's batches have each status. The rest are pending. */
export interface ItemTally {
  itemsTotal?: number;
  itemsDone?: number;
  itemsRejected?: number;
  itemsFailed?: number;
  itemsUnknown?: number;
  itemsSkipped?: number;
  itemsRehearsed?: number;
}

/** What decides which keys reach a run. It never changes. */
export interface RunScope {
  workflow: string;
  profile?: string;
  /** The workflow lets its branches use other profiles. */
  hasBranchProfiles?: boolean | undefined;
  /** The key that started the run is limited to these profiles, and so are the run's branches. */
  limitedTo?: { keyId?: string | undefined; profiles: string[] } | undefined;
}

export function runScopeOf({ workflow, profile, hasBranchProfiles, limitedTo }: RunScope): RunScope {
  return { workflow, profile, hasBranchProfiles, limitedTo };
}

export interface RunItem extends RunScope, ClosingSettings, RunEnd, ItemTally {
  id: string;
  version: string;
  startedBy?: Actor | undefined;
  /** Set if the run was started with a level of its own, in place of its workflow's. */
  evidence?: EvidenceLevel;
  isRehearsal?: true | undefined;
  /** An error that a rehearsal met, whether or not the workflow then dealt with it. */
  rehearsalError?: Stored<StepError>;
  /** The agent whose newest response is the run's `response`. */
  rootAgent: string;
  /** A run in a stack also sends its notifications to the event bus. */
  isInAStack?: boolean;
  /** `ticket` is the run's place in the lock's queue. */
  lock?: { id: string; ticket: string };
  status: Status;
  createdAt: string;
  /** How often the run was reopened at a chosen node. */
  resumes?: number;
  /** The run whose failed and pending items this one took over, and the runs that took over this one's. */
  retryOf?: string;
  retries?: string[];
  /** These four are totals over all of the run's flows. */
  modelCalls?: number;
  inputTokens?: number;
  outputTokens?: number;
  cachedTokens?: number;
  /** The total that `maxTokens` counts from. */
  budgetTokens?: number;
  request?: Stored<Sealed<RunRequest>>;
  /** The request as the record shows it, masked. `isWhole` means that nothing of the request is hidden or left out. */
  shown: Stored<{ inputs: JsonObject; message: string | null; isWhole?: boolean }>;
  /** Options that the runtime keeps for later commands about this run. */
  driver?: Stored<JsonObject>;
  hasWarnedOfFonts?: boolean;
  /** The name of the remote browser that a flow of the run has asked for. */
  browser?: string;
}

export function hasEnded({ status }: { status: Status }): boolean {
  return status === 'completed' || status === 'failed' || status === 'cancelled';
}

/** The run has ended, or cannot continue until someone answers it. */
export function isAtRest(run: { status: Status }): boolean {
  return hasEnded(run) || run.status === 'waiting';
}
