import { limits } from '../../core/limits.ts';
import type { StepError } from '../../storage/run-items.ts';
import type { Retry } from '../../workflow/model/graph.ts';
import type { Flow } from '../step/flow.ts';
import { ScriptError } from './script-error.ts';
import type { Visit } from '../state/node-result.ts';

/** The visit that tries the node again after a wait, if it has an attempt left. */
export function retryOf(
  { state }: Flow,
  { key, retry }: { key: string; retry?: Retry | undefined },
  error: StepError,
  thrown: unknown,
): Visit | undefined {
  const { retry: mayRetry = true, retryAfter } = thrown instanceof ScriptError ? thrown : {};
  const { failures = 0 } = state;
  if (!retry || !mayRetry || failures + 1 >= retry.attempts) return undefined;
  const delayMs = retryAfter === undefined ? retry.delay * retry.backoff ** failures : retryAfter * 1000;
  return {
    error,
    next: { paths: [key], via: 'retry' },
    retryInMs: Math.round(Math.min(Math.max(delayMs || 0, 0), limits.longestWaitMs)),
  };
}
