// When a runner gives up its flow. Lambda ends it after 15 minutes whatever it is doing, so it must choose its moment.
import type { MoveLoss } from '../engine/flow-browser.ts';

/** Kept back for saving the page and handing over. */
export const reserveMs = 30_000;
const idleMs = 30_000;
const typedInputMs = 120_000;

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

export async function shouldLeaveIdle(idleForMs: number, { remainingMs }: Life, loss: Loss): Promise<boolean> {
  if (remainingMs < reserveMs / 2) return true;
  return idleForMs >= idleMs && (remainingMs < typedInputMs || (await loss()) !== 'typed input');
}
