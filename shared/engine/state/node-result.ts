import { asError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import type { Draft } from '../../storage/agents.ts';
import type { Ending, FailReason, LoopPosition, StepError, Via } from '../../storage/run-items.ts';
import type { WorkflowNode } from '../../workflow/model/graph.ts';
import type { FlowData } from './flow-data.ts';
import type { Flow } from '../step/flow.ts';
import { Refused } from './once.ts';

/** What running a node came to. With neither `next` nor `ending`, its path ends. */
export interface Visit {
  next?: { paths: string[]; via: Via };
  /** A `call` returns when the paths that it starts have ended. */
  isCall?: boolean;
  ending?: Ending;
  data?: FlowData;
  summary?: string | undefined;
  error?: StepError;
  fellBack?: boolean;
  /** The node is to be tried again, after this long. */
  retryInMs?: number;
  loops?: LoopPosition[];
  agentWrites?: Draft[];
  /** What `exec` returned. */
  returned?: Json | undefined;
  /** All the time that the flow has now spent, where that is not this visit's time more. */
  spentMs?: number;
}

/** An error that knows where in the user's files it arose. */
export interface Located {
  file?: string | undefined;
  line?: number | undefined;
  scriptStack?: string | undefined;
}

export function stepErrorOf({ secrets }: Flow, node: WorkflowNode, thrown: unknown): StepError {
  const { name, message, file, line, scriptStack } = asError(thrown) as Error & Located;
  const shown = (text: string): string => cutText(secrets.mask(text), limits.errorTextBytes);
  return {
    node: node.key,
    name: shown(name),
    message: shown(message.trimEnd()),
    file: file === undefined ? null : shown(file),
    line: line ?? null,
    ...(scriptStack ? { stack: shown(scriptStack) } : {}),
    ...(thrown instanceof Refused && thrown.details),
  };
}

export function takeErrorEdge(data: FlowData, node: { key: string; error: string[] }, error: StepError): Visit {
  const { file: _file, line: _line, stack: _stack, ...value } = error;
  return {
    error,
    next: { paths: node.error, via: 'error' },
    data: data.with([{ node: node.key, name: 'error', value }]),
  };
}

/** Takes the node's `error` edge, and with none fails the flow. `data` is what the failure keeps. */
export function failNode(flow: Flow, node: WorkflowNode, thrown: unknown, reason: FailReason, data = flow.data): Visit {
  return failWith(node, stepErrorOf(flow, node, thrown), reason, data);
}

export function failWith(node: WorkflowNode, error: StepError, reason: FailReason, data: FlowData): Visit {
  if ('error' in node && node.error.length > 0) return takeErrorEdge(data, node, error);
  return { error, data, ending: { status: 'failed', reason, error } };
}

export function onward(node: { next: string[] }): Visit {
  return { next: { paths: node.next, via: 'next' } };
}
