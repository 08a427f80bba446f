// The stored state of one flow. It is one item, so that a commit is one write, and its type is split by who writes what.
import type { StoredStep } from '../contract/run.ts';
import type { Ending, Stored } from '../contract/stored-run.ts';
import type { Json, JsonObject } from '../core/json.ts';
import type { Sealed } from '../core/cipher.ts';
import type { EntryItem } from './agents.ts';
import type { Records } from './ports.ts';
import type { Wording } from './questions.ts';
import { Table } from './table.ts';
import { idOf } from './values.ts';

export type FlowItem = Progress & StepAttempt & FlowValues & BrowserState & LeaseState & StopRequest & MailboxState;

/** Where the flow stands in the graph. Only the engine's transitions write these. */
export interface Progress {
  /** Absent for the root flow. */
  branch?: Branch;
  /** How many steps have been committed. */
  seq: number;
  /** The node to run next. The agenda lists what comes after its path. */
  node: string;
  agenda?: Stored<Pending[]>;
  loops?: Stored<LoopPosition[]>;
  /** The nodes that have acted, of those that a recovery from a lost browser could repeat. */
  actedNodes?: Stored<ActedNode[]>;
  /** The newest step, kept here until it is certain to be in the list of steps. */
  lastStep?: Stored<StoredStep>;
  ending?: Stored<Ending>;
  /** Set while `finally` runs: how the flow ended, and where it stood. */
  closing?: Stored<{ ending: Ending; node: string; agenda: Pending[] }>;
  /** How often a resume has cleared `actedAt` for a step that had acted. */
  restarts?: number;
  /** The `seq` that `maxSteps` counts from, and how much of `timeout` is spent. */
  budgetSeq: number;
  spentMs: number;
}

/** The state of the step in progress. It is cleared when the flow is sent to another node. */
export interface StepAttempt {
  pause?: Pause;
  /** The step with this `seq` has made an outward call. */
  actedAt?: number;
  /** How often in a row the node has failed. */
  failures?: number;
  /** How often in a row the browser or the sandbox was lost before that node could finish. */
  losses?: { node: string; count: number };
}

/** The data that steps have written. */
export interface FlowValues {
  /** The variables, oldest first. */
  outputs?: Stored<Output[]>;
  /** Absent while it equals the run's inputs. */
  dictionary?: Stored<JsonObject>;
  /** The last value that a flow script of the root flow returned. */
  returned?: Stored<Json>;
  /** The newest step's prompts and responses, kept here until they are certain to be published. */
  agentWrites?: Stored<EntryItem[]>;
}

/** The flow's browser writes these, and is the only code that knows what the sealed values hold. */
export interface BrowserState {
  /** What the next browser step gets: a blank page, the checkpoint's page, or the one that a live browser holds. */
  page: 'blank' | 'saved' | 'live';
  cookies?: Stored<Sealed<unknown>>;
  checkpoint?: Stored<Sealed<unknown>>;
}

export interface LeaseState {
  holder?: string;
  holderProcess?: string;
  leaseUntil?: number;
}

/** Anyone may set these without the lease. The holder then cancels the flow, or fails it with this message. */
export interface StopRequest {
  cancelRequested?: boolean;
  fault?: string;
}

/** Written by the AWS runtime only. */
export interface MailboxState {
  /** The ARN of the lead execution, which closes the run. */
  execution?: string;
  /** The state machine's newest task token, the step that it asks for, and which execution and version asked. */
  token?: string;
  taskSeq?: number;
  taskFrom?: { since: number; version: string; joined?: string };
  /** How many waits and branches the state machines have run. Like steps, they fill an execution's history. */
  detours?: number;
  /** The token of the state that waits for an answer, and the id of the last question that was answered. */
  askToken?: string;
  answered?: string;
  /** How many runners have started on the step with this `seq`. */
  attempts?: { seq: number; count: number; lastError?: string };
}

export type Via = 'selector' | 'handoff' | 'only' | 'model' | 'next' | 'else' | 'body' | 'flow' | 'error' | 'retry';

/** A path that has yet to run, or a `call` node that returns once the paths before it have run. */
export type Pending = { node: string; via: Via } | { call: string };

export interface LoopPosition {
  node: string;
  /** A digest of the list, and how many of its items the loop has started. */
  list: string;
  given: number;
  /** The loop must repeat the last of those items. */
  again?: boolean;
}

export interface ActedNode {
  node: string;
  /** The browser has been lost since the node acted. */
  isBeforeLoss?: boolean;
}

/** One node's newest value of one variable. */
export interface Output {
  node: string;
  name: string;
  value: Json;
  /** True for a handoff's `output`, whose fields can be pinned by their own names. */
  hasFields?: boolean;
}

/** A step that has begun, and that continues after a time, with an answer, or when its branches have ended. */
export type Pause = Waiting | FanOut;

export interface Waiting {
  since: number;
  until: number;
  /** An answer to this ends the wait sooner. `key` is a digest. */
  question?: { id: string; wording: Stored<Wording>; key?: string };
}

/** A step that is waiting for its branches. Each branch starts with this browser state. */
export interface FanOut extends BrowserState {
  since: number;
  /** The ids of its branches begin with this. */
  id: string;
  count: number;
  concurrency: number;
  /** How many branches, counted from the first, have ended and need no more work. */
  settled: number;
  items?: Stored<Json[]>;
}

export interface Branch {
  parent: string;
  /** The node that started the branch, and its index among that node's branches. */
  node: string;
  index: number;
  depth: number;
  /** Replaces the run's profile. `hasOwnProfile` is false if it was inherited from the parent. */
  profile?: string;
  hasOwnProfile?: boolean;
  item?: Stored<Json>;
  /** The branch whose concurrency slot this one takes. Its spent time continues from that one's. */
  follows?: string;
}

export const rootFlow = 'root';

/** A run's flows, by id. */
export function flowItems(records: Records, runId: string): Table<FlowItem> {
  return new Table(records, `flow#${runId}`);
}

export function fanOutOf({ pause }: StepAttempt): FanOut | undefined {
  return pause && 'id' in pause ? pause : undefined;
}

/** The values to discard once the item no longer points at them. */
export function valuesOwnedBy(flow: FlowItem): Stored<unknown>[] {
  const { agenda, loops, outputs, dictionary, returned, agentWrites, cookies, checkpoint, ending, closing } = flow;
  const own = [agenda, loops, outputs, dictionary, returned, agentWrites, cookies, checkpoint, ending, closing];
  const fanOut = fanOutOf(flow);
  // The root's steps live on in the run's list of steps.
  const ofBranch = flow.branch ? [flow.branch.item, flow.lastStep] : [];
  const all = [...own, flow.actedNodes, fanOut?.items, fanOut?.cookies, fanOut?.checkpoint, ...ofBranch];
  return all.filter((stored) => stored !== undefined);
}

export function valuesDroppedBy(before: FlowItem, after: FlowItem): Stored<unknown>[] {
  const kept = new Set(valuesOwnedBy(after).map(idOf));
  return valuesOwnedBy(before).filter((stored) => !kept.has(idOf(stored)));
}
