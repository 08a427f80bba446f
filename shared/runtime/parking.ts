// To park a waiting flow is to release it until it is due. A parked flow costs nothing, but its browser is closed.
import { limits } from '../core/limits.ts';
import type { WaitResult } from '../engine/state/step-result.ts';

/** How long a process is willing to hold a flow that has no browser open, for each kind of wait. */
export type HoldLimits = Record<WaitResult['kind'], number>;

export const holdLimitsOf = {
  /** `run` and `resume` use `terminal` when a person can answer there, and `command` otherwise. */
  terminal: { sleep: Infinity, ask: Infinity },
  command: { sleep: Infinity, ask: 0 },
  /** A held run takes one of the few slots that `serve` has. */
  serve: { sleep: 10_000, ask: 0 },
  /** A runner is billed while it waits. */
  runner: { sleep: 2000, ask: 0 },
} satisfies Record<string, HoldLimits>;

export function shouldPark(wait: WaitResult, holdLimits: HoldLimits, hasBrowser: boolean, now: number): boolean {
  if (hasBrowser && wait.question?.needsPage) return false;
  // An open page is kept for longer, so that a one-time code is typed into the page that asked for it.
  const holdMs = Math.max(holdLimits[wait.kind], hasBrowser ? (wait.keepPageMs ?? limits.keptPageMs) : 0);
  // A sleep's length is known from its start, whereas an answer can come at any moment.
  return wait.kind === 'sleep' ? wait.until - wait.since > holdMs : now - wait.since >= holdMs;
}
