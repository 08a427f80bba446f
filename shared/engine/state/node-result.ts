import type { Step, StepError } from '../../contract/run.ts';
import type { Ending, FailReason } from '../../contract/stored-run.ts';
import { asError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import type { Secrets } from '../../credentials/secrets.ts';
import type { Draft } from '../../storage/agent-entries.ts';
import type { BatchPath, BatchPosition, LoopPosition, Pause, Progress, Via } from '../../storage/flow-items.ts';
import type { Exchange } from '../../storage/llm-exchange.ts';
import type { WorkflowNode } from '../../workflow/model/graph.ts';
import type { FlowData } from './flow-data.ts';
import { ScriptNotRun } from './once.ts';

/** The paths run one after the other. With none, the current path ends. */
export type FollowRoute = { kind: 'follow'; paths: string[]; via: Via };

/** A batch node starts one of its paths, or else runs again. */
type BatchRoute = { kind: 'batch'; position: BatchPosition; start?: { path: BatchPath; node: string } };

/** Where a node sends its flow. */
type Route =
  | FollowRoute
  | BatchRoute
  | { kind: 'call'; node: string }
  | { kind: 'tool'; node: string; exchange: Exchange }
  | { kind: 'retry'; delayMs: number }
  | { kind: 'end'; ending: Ending };

/** What the run's record says of the step. */
interface StepReport {
  summary?: string;
  error?: StepError;
  fellBack?: boolean;
  byPerson?: boolean;
  wasNotRun?: boolean;
  failedBranches?: Step['failedBranches'];
}

/** What the commit stores. An absent field stays as it was. */
export interface StepWrites {
  data?: FlowData;
  loops?: LoopPosition[];
  /** A loop has moved on from one item to the next. */
  startsNextPass?: boolean;
  agentWrites?: Draft[];
  /** The next step goes on with this. */
  handed?: Exchange | undefined;
  /** What a flow script's `exec` returned. */
  returned?: Json;
  /** What a browser node's script returned, or its handoff's variables. Only a batch or a tool keeps it. */
  handedOn?: Json;
  /** The flow's total spent time, where that is not the old total plus this step's duration. */
  spentMs?: number;
}

/** A node has finished, and its step can be committed. */
export type NodeResult = Route & StepReport & StepWrites;

/** A node has begun. It is run again, to finish, when the pause is over. */
export type NodePause = { kind: 'pause'; pause: Pause };

/** After these errors nobody knows what the site has received, whatever an `error` edge then does. */
export const unknowable = new Set(['Interrupted', 'OutcomeUnknown']);

export function follow(paths: string[], via: Via = 'next'): FollowRoute {
  return { kind: 'follow', paths, via };
}

/** Ends a rehearsal's path. Nothing that would follow on it runs, since that may rely on what was left out. */
export function stopPath(why: string): NodeResult {
  return { ...follow([]), wasNotRun: true, summary: `The rehearsal stops here, because ${why}.` };
}

export function failFlow(reason: FailReason, error: StepError): NodeResult {
  return { kind: 'end', ending: { status: 'failed', reason, error }, error };
}

/** A script on a batch's path has thrown `Rejected`. That is an answer, so no edge, retry or model takes it up. */
export function rejectionOf({ state }: { state: Progress }, error: StepError): NodeResult | undefined {
  if (error.name !== 'Rejected' || !state.batch?.path) return undefined;
  return { kind: 'end', ending: { status: 'completed', outcome: 'failure', result: null }, error };
}

export function takeErrorEdge(data: FlowData, node: { key: string; error: string[] }, error: StepError): NodeResult {
  const { file: _file, line: _line, stack: _stack, ...value } = error;
  return { ...follow(node.error, 'error'), error, data: data.with([{ node: node.key, name: 'error', value }]) };
}

/** Takes the node's `error` edge, or fails the flow if it has none. `data` is what the failure keeps. */
export function failNode(node: WorkflowNode, error: StepError, reason: FailReason, data: FlowData): NodeResult {
  if ('error' in node && node.error.length > 0) return takeErrorEdge(data, node, error);
  return { ...failFlow(reason, error), data };
}

/** An error that knows where in the user's files it arose. */
export interface Located {
  file?: string;
  line?: number;
  scriptStack?: string;
}

/** What was thrown, masked and cut to size for the record. */
export function stepErrorOf({ secrets }: { secrets: Secrets }, node: WorkflowNode, thrown: unknown): StepError {
  const { name, message, file, line, scriptStack } = asError(thrown) as Error & Located;
  const shown = (text: string): string => cutText(secrets.maskMessage(text), limits.errorTextBytes);
  return {
    node: node.key,
    name: shown(name),
    message: shown(message.trimEnd()),
    file: file === undefined ? null : shown(file),
    line: line ?? null,
    ...(scriptStack ? { stack: shown(scriptStack) } : {}),
    ...(thrown instanceof ScriptNotRun && thrown.details),
  };
}
