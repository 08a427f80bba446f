import type { Retry } from '../../contract/nodes/formats.ts';
import type { StepError } from '../../contract/run.ts';
import { limits } from '../../core/limits.ts';
import type { StepContext } from '../context.ts';
import type { NodeResult } from '../state/node-result.ts';
import { ScriptError } from './script-error.ts';

/** The result that tries the node again after a wait, if it has an attempt left. */
export function retryOf(
  { state }: StepContext,
  { retry }: { retry?: Retry },
  error: StepError,
  thrown: unknown,
): NodeResult | undefined {
  const { retry: mayRetry = true, retryAfter } = thrown instanceof ScriptError ? thrown : {};
  const { failures = 0 } = state;
  if (!retry || !mayRetry || failures + 1 >= retry.attempts) return undefined;
  const delayMs = retryAfter === undefined ? retry.delay * retry.backoff ** failures : retryAfter * 1000;
  return { kind: 'retry', delayMs: Math.round(Math.min(Math.max(delayMs || 0, 0), limits.longestWaitMs)), error };
}
