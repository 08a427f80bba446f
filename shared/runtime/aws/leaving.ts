// Decides when a runner releases its flow. Lambda kills it after 15 minutes, so it leaves at a safe point before.
import type { MoveLoss } from '../../engine/browser/flow-browser.ts';
import type { StepResult } from '../../engine/state/step-result.ts';
import { holdLimitsOf, shouldPark } from '../parking.ts';

/** This much time is reserved for saving the page and handing the flow to another runner. */
export const reserveMs = 30_000;
const idleMs = 30_000;
const typedInputMs = 120_000;

export interface Lifetime {
  totalMs: number;
  remainingMs: number;
}

/** Returns what a move to another runner would lose. It inspects every frame, so it is called only when needed. */
type Loss = () => Promise<MoveLoss>;

export async function shouldLeaveBefore(
  stepMs: number,
  { totalMs, remainingMs }: Lifetime,
  loss: Loss,
): Promise<boolean> {
  const isShortOfTime = remainingMs < stepMs + reserveMs;
  if (!isShortOfTime && remainingMs > totalMs / 2) return false;
  switch (await loss()) {
    case 'nothing':
      return true;
    case 'tabs':
    case 'page state':
      return isShortOfTime;
    case 'typed input':
      return isShortOfTime && remainingMs < typedInputMs;
  }
}

export interface Idle {
  now: number;
  forMs: number;
  /** The result of the flow's last step. */
  result: StepResult;
  hasBrowser: boolean;
}

export async function shouldLeaveIdle(idle: Idle, { remainingMs }: Lifetime, loss: Loss): Promise<boolean> {
  const sleepMs = idle.result.kind === 'sleep' ? Math.max(idle.result.until - idle.now, 0) : 0;
  if (remainingMs < reserveMs / 2 + sleepMs) return true;
  return !isWorthStaying(idle) && (remainingMs < typedInputMs || (await loss()) !== 'typed input');
}

function isWorthStaying({ now, forMs, result, hasBrowser }: Idle): boolean {
  if (result.kind === 'continue' || result.kind === 'ended') return forMs < idleMs;
  // The branches need this runner's concurrency slot.
  if (result.kind === 'fanOut') return false;
  const isOverdue = result.kind === 'sleep' && now >= result.until + idleMs;
  return !isOverdue && !shouldPark(result, holdLimitsOf.runner, hasBrowser, now);
}
