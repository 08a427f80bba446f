// When a runner gives up its flow. Lambda ends it after 15 minutes whatever it is doing, so it must choose its moment.
import { limits } from '../../core/limits.ts';
import type { MoveLoss } from '../../engine/browser/flow-browser.ts';
import type { Pause } from '../../storage/run-items.ts';

/** Kept back for saving the page and handing over. */
export const reserveMs = 30_000;
const idleMs = 30_000;
const typedInputMs = 120_000;

const briefWaitMs = 2000;

export interface Life {
  totalMs: number;
  remainingMs: number;
}

/** `loss` is asked for only when it matters, because it costs a look at every frame. */
type Loss = () => Promise<MoveLoss>;

export async function shouldLeaveBefore(stepMs: number, { totalMs, remainingMs }: Life, loss: Loss): Promise<boolean> {
  const isShortOfTime = remainingMs < stepMs + reserveMs;
  if (!isShortOfTime && remainingMs > totalMs / 2) return false;
  switch (await loss()) {
    case 'nothing':
      return true;
    case 'tabs':
      return isShortOfTime;
    case 'typed input':
      return isShortOfTime && remainingMs < typedInputMs;
  }
}

export interface Idle {
  forMs: number;
  pause: Pause | undefined;
  hasABrowser: boolean;
}

export async function shouldLeaveIdle(idle: Idle, { remainingMs }: Life, loss: Loss): Promise<boolean> {
  const waitMs = idle.pause && 'until' in idle.pause && !idle.pause.question ? idle.pause.until - Date.now() : 0;
  if (remainingMs < reserveMs / 2 + Math.max(waitMs, 0)) return true;
  return !isWorthStaying(idle) && (remainingMs < typedInputMs || (await loss()) !== 'typed input');
}

function isWorthStaying({ forMs, pause, hasABrowser }: Idle): boolean {
  if (!pause) return forMs < idleMs;
  // Branches need the runner's place.
  if (!('until' in pause)) return false;
  if (pause.question) return hasABrowser && Date.now() < pause.since + limits.keptPageMs;
  return (
    pause.until - pause.since <= (hasABrowser ? limits.keptPageMs : briefWaitMs) && Date.now() < pause.until + idleMs
  );
}
