import type { FanOut, FlowItem, Waiting } from '../../storage/flow-items.ts';

/** The flow waits until a time, or for an answer until that time. */
export type WaitResult = { kind: 'sleep' | 'ask' } & Waiting;

/** What a runtime must do after a step, before it runs the next one. */
export type StepResult = { kind: 'continue' } | WaitResult | { kind: 'fanOut'; fanOut: FanOut } | { kind: 'ended' };

/** It follows from the stored state alone, so a process that takes over a flow gets the last step's result too. */
export function stepResultOf({ ending, pause }: FlowItem): StepResult {
  if (ending) return { kind: 'ended' };
  if (!pause) return { kind: 'continue' };
  return 'until' in pause ? { kind: pause.question ? 'ask' : 'sleep', ...pause } : { kind: 'fanOut', fanOut: pause };
}
