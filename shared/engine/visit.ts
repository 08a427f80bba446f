import { asError } from '../core/errors.ts';
import { limits } from '../core/limits.ts';
import { cutText } from '../core/text.ts';
import type { Ending, Step, StepError } from '../storage/run-items.ts';
import type { BrowserNode, WorkflowNode } from '../workflow/graph.ts';
import type { Flow } from './flow.ts';
import type { FlowData } from './flow-data.ts';

/** What running a node came to. With neither `next` nor `ending`, its path ends. */
export interface Visit {
  next?: { paths: string[]; via: NonNullable<Step['via']> };
  ending?: Ending;
  data?: FlowData;
  summary?: string | undefined;
  error?: StepError;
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
  };
}

export function takeErrorEdge({ data }: Flow, node: BrowserNode, error: StepError): Visit {
  const { file: _file, line: _line, stack: _stack, ...value } = error;
  return {
    error,
    next: { paths: node.error, via: 'error' },
    data: data.with([{ node: node.key, name: 'error', value }]),
  };
}
