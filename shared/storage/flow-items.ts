// The stored state of one flow. It is one item, so that a commit is one write, and its type is split by who writes what.
import type { StepError, StoredStep } from '../contract/run.ts';
import type { Ending, Stored } from '../contract/stored-run.ts';
import type { Json, JsonObject } from '../core/json.ts';
import type { Sealed } from '../core/cipher.ts';
import type { EntryItem } from './agent-entries.ts';
import type { Tally } from './figures.ts';
import type { Exchange } from './llm-exchange.ts';
import type { Records } from './ports.ts';
import type { Question } from './questions.ts';
import { Table } from './table.ts';
import { borrow, idOf } from './values.ts';

export type FlowItem = Progress &
  StepAttempt &
  FlowValues &
  BrowserState &
  LeaseState &
  StopRequest &
  DictionaryState &
  ViewerState &
  MailboxState;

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
  /** The item that lists the newest step, and its place there. A batch node's step between two paths is in no list. */
  lastStepOf?: { item: number; order: string } | 'batch';
  /** The figures of the flow's newest steps. */
  tally?: Tally;
  /** The fan-out that the flow opened last, outside `finally`. */
  lastFanOut?: FanOutTries;
  /** Set by a resume: the next visit to this fan-out keeps the branches that had succeeded. */
  resumedFanOut?: FanOutTries;
  /** Set while a batch node works through its items. */
  batch?: BatchPosition;
  ending?: Stored<Ending>;
  /** Set while `finally` runs: how the flow ended, and where it stood. */
  closing?: Stored<{ ending: Ending; node: string; agenda: Pending[] }>;
  /** How often a resume has cleared `actedAt` for a step that had acted. */
  restarts?: number;
  /** A rehearsal has stopped one of the flow's paths, so its work is not done. */
  hasStoppedPath?: true;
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
  outputs?: Stored<Output[]> | InParts<Output>;
  /** Absent while it equals the run's inputs. */
  dictionary?: Stored<JsonObject> | InParts<Entry>;
  /** The last value that a flow script of the root flow returned, or any script on a path of a batch. */
  returned?: Stored<Json>;
  /** The newest step's prompts and responses, kept here until they are certain to be published. */
  agentWrites?: Stored<EntryItem[]>;
}

export interface Entry {
  name: string;
  value: Json;
}

/** Entries whose large values are stored apart, where later commits can point at them too. `rest` has null for those. */
export interface InParts<E extends Entry> {
  rest: Stored<E[]>;
  parts: Part[];
  borrowed?: true;
}

export interface Part {
  /** The index of its entry. */
  at: number;
  /** Absent if the value is the run's input of the same name. */
  stored?: Stored<Json>;
}

/** The flow's browser writes these, and is the only code that knows what the sealed values hold. */
export interface BrowserState {
  /** What the next browser step gets: a blank page, the checkpoint's page, or the one that a live browser holds. */
  page: 'blank' | 'saved' | 'live';
  cookies?: Stored<Sealed<unknown>>;
  checkpoint?: Stored<Sealed<unknown>>;
  /** The token of the flow's session in a remote browser. Once `tabs` is set, a process attaches to that. */
  remoteSession?: string;
  tabs?: Stored<Sealed<unknown>>;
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

/** Another flow's script sets this, without the lease. Other flows can then no longer read the dictionary. */
export interface DictionaryState {
  dictionaryClosed?: boolean;
}

/** A person in the console sets these, without the lease. */
export interface ViewerState {
  /** The holder publishes the flow's screen until then. */
  watchedUntil?: number;
  /** The holder hands the page to a person before the next step. */
  pauseRequested?: boolean;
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

export type Via =
  | 'selector'
  | 'handoff'
  | 'only'
  | 'otherwise'
  | 'model'
  | 'next'
  | 'else'
  | 'body'
  | 'error'
  | 'retry'
  | 'person'
  | 'tool'
  | 'summary'
  | BatchPath
  | 'return';

/** The paths that a batch node starts, by the names of its fields. Each returns to the node. */
export type BatchPath = 'setup' | 'flow' | 'check';

/**
 * A path that has yet to run, or a `call` node or a tool that returns once the paths before it have run.
 * `handed` is only ever the first entry, and is for the node that the flow stands at.
 */
export type Pending = { node: string; via: Via } | { call: string } | { tool: Exchange } | { handed: Exchange };

export interface LoopPosition {
  node: string;
  /** A digest of the list, and how many of its items the loop has started. */
  list: string;
  given: number;
  /** The loop must repeat the last of those items. */
  again?: boolean;
  /** The list as it was when a Keen loop began. It stays stored until the run is deleted. */
  first?: Stored<Json[]> | undefined;
}

export interface BatchPosition {
  node: string;
  /** The batch's number in the run. */
  number: number;
  /** New each time that a flow reaches the node. Its lanes share it. */
  pass: string;
  /** The index of the item in hand, or else of the next one to look at. */
  index: number;
  item?: ItemInHand | undefined;
  isLane?: boolean;
  /** `due` until the first `setup` has ended well, and `stale` when it must run again. */
  setup: 'due' | 'done' | 'stale';
  /** How often the first `setup` has failed, and why the batch cannot go on. */
  setupFailures?: number;
  stop?: Stored<StepError>;
  /** How often a path was started again for the same item, at no cost to its attempts. */
  restarts?: number;
  /** What the flow had spent of its `maxSteps` and its `timeout` when it reached the node. Items add nothing to it. */
  steps: number;
  spentMs: number;
  /** Set while one of the node's paths runs. `outer` is what the flow gets back when that ends. */
  path?: { kind: BatchPath; outer: OuterState } | undefined;
}

export type OuterState = Pick<FlowItem, 'outputs' | 'dictionary' | 'returned' | 'agenda' | 'loops'>;

export interface ItemInHand {
  line: number;
  key: string | null;
  /** How often it has been tried, in any pass, and how often it may be. */
  attempts: number;
  maxAttempts: number;
  /** Set once this pass has tried it. */
  wasTried?: boolean;
  /** Set once it has been looked up since it last became unknown. */
  isChecked?: boolean;
  /** Who held the key when the look-up began. Only that holder's claim is settled by it. */
  keyOwner?: string | undefined;
  /** The error of a step that failed once this attempt had acted. An `error` edge may have handled it. */
  doubt?: Pick<StepError, 'name' | 'message'> | undefined;
}

/** The item that a flow is sending, and the name under which it holds the item's key. */
export interface Sending {
  index: number;
  key: string | null;
  owner: string;
  attempts: number;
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
  /** How long a live page is kept, if not for the usual time. */
  keepPageMs?: number | undefined;
  /** An answer to this ends the wait sooner. */
  question?: Question;
  /** The flow waits for its turn at a remote browser, which this flow has. */
  behind?: { run: string; flow: string };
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
  /** After a resume: for each branch, the id of the one that had its work before. */
  earlier?: Stored<(string | null)[]>;
  /** Absent in a batch and in `finally`, where no run is resumed. */
  tries?: FanOutTries;
}

/** One visit to a fan-out. Each resume adds a try. */
export interface FanOutTries {
  node: string;
  /** The id of each try, newest first, and how many branches the newest has. */
  ids: string[];
  count: number;
  /** The flow has gone on from the node since. */
  isLeft?: true;
}

export interface Branch {
  parent: string;
  /** The node that started the branch, and its index among that node's branches. */
  node: string;
  index: number;
  depth: number;
  /** The branch's first node, and what people call the branch. A lane has no name. */
  start?: string;
  name?: string | undefined;
  /** It has not run, and has the ending of a branch that succeeded before a resume. */
  isKept?: true;
  /** Replaces the run's profile. `hasOwnProfile` is false if it was inherited from the parent. */
  profile?: string;
  hasOwnProfile?: boolean;
  item?: Stored<Json>;
  /** The branch whose concurrency slot this one takes. Its spent time continues from that one's. */
  follows?: string;
  /** Set if the branch was started on the path of a batch's item. */
  sending?: Sending | undefined;
}

export const rootFlow = 'root';

/** A run's flows, by id. */
export function flowItems(records: Records, runId: string): Table<FlowItem> {
  return new Table(records, `flow#${runId}`);
}

export function questionOf({ pause }: StepAttempt): Question | undefined {
  return pause && 'until' in pause ? pause.question : undefined;
}

export function fanOutOf({ pause }: StepAttempt): FanOut | undefined {
  return pause && 'id' in pause ? pause : undefined;
}

/** The values to discard once the item no longer points at them. */
export function valuesOwnedBy(flow: FlowItem): Stored<unknown>[] {
  const { agenda, loops, outputs, dictionary, returned, agentWrites, cookies, checkpoint, ending, closing } = flow;
  const own = [agenda, loops, outputs, dictionary, returned, agentWrites, cookies, checkpoint, ending, closing];
  const fanOut = fanOutOf(flow);
  // The root's steps and the items' live on in their lists of steps.
  const ofBranch = flow.branch
    ? [flow.branch.item, typeof flow.lastStepOf === 'object' ? undefined : flow.lastStep]
    : [];
  const ofBatch = [flow.batch?.stop, ...Object.values(flow.batch?.path?.outer ?? {})];
  const all = [
    ...own,
    flow.actedNodes,
    flow.tabs,
    fanOut?.items,
    fanOut?.earlier,
    fanOut?.cookies,
    fanOut?.checkpoint,
    questionOf(flow)?.picture,
    ...ofBranch,
    ...ofBatch,
  ];
  return all.flatMap<Stored<unknown>>((stored) => {
    if (!stored || !('parts' in stored)) return stored ?? [];
    return stored.borrowed ? [] : [stored.rest, ...storedPartsOf(stored)];
  });
}

/** The parts of what is borrowed are borrowed too. */
export function storedPartsOf(whole: Stored<unknown> | InParts<Entry> | undefined): Stored<Json>[] {
  if (!whole || !('parts' in whole)) return [];
  return whole.parts.flatMap(({ stored }) => (whole.borrowed ? borrow(stored) : stored) ?? []);
}

export function valuesDroppedBy(before: FlowItem, after: FlowItem): Stored<unknown>[] {
  const kept = new Set(valuesOwnedBy(after).map(idOf));
  return valuesOwnedBy(before).filter((stored) => !kept.has(idOf(stored)));
}
