// What passes between a state machine and the functions. It holds ids and numbers, never a run's data.
import { shortHash } from '../../core/hash.ts';
import type { JsonObject } from '../../core/json.ts';

export interface MachineState {
  run: string;
  flow: string;
  /** The run's first execution, or that of its newest resume. Only this one closes the run. */
  lead: string;
  /** How many steps the flow has committed. */
  seq: number;
  /** How many steps and detours the flow had behind it when this execution began. */
  since: number;
  /** A Map state sets this when the branches of `Detour` have had their turn. */
  joined?: object;
  branches?: string[];
}

/** What the machine is to do before it asks for the same step again. */
export type Detour =
  | { next: typeof routes.wait | typeof routes.ask; seconds: number }
  | { next: typeof routes.branches; branches: string[]; concurrency: number; prefix: string };

/** A runner's answer to a task, which becomes the machine's state. */
export interface TaskOutput extends MachineState {
  /** A transition's id, or one of `routes`. Whatever a Choice does not know leads to `Step`. */
  next: string;
  /** The name of the execution that is to go on, if `next` is `Successor`. */
  successor?: string;
}

/** The payload of `dispatch`. */
export interface Task {
  state: MachineState;
  token: string;
  /** The workflow version that the machine was compiled from. */
  version: string;
  /** The token is for whoever answers the flow's question, and not for a runner. */
  isAsking?: boolean;
}

/** The payload of `finish`, from the machine or from `cancel`. */
export interface ClosePayload {
  state: { run: string; error?: { Error?: string; Cause?: string } };
  execution: string;
}

/** The payload of `finish`, from a runner whose run has notifications to deliver. */
export interface NotifyPayload {
  notify: string;
}

/** The payload of `trigger`. The workflow's name is percent-encoded, because it passes through AWS's templates. */
export interface TriggerPayload {
  workflow: string;
  trigger: string;
  event: JsonObject;
}

/** The body of a message that wakes a runner. */
export interface WakeMessage {
  run: string;
  flow: string;
}

export const routes = {
  step: 'Step',
  successor: 'Successor',
  finish: 'Finish',
  wait: 'Wait',
  ask: 'Ask',
  branches: 'Fan Out',
  branchEnded: 'Done',
} as const;

/** The error with which a runner fails a task, so that the machine sends it again for another runner. */
export const handoffError = 'Stepwright.Handoff';

/** The error of `dispatch` for a task that nobody will answer. */
export const runClosedError = 'RunClosed';

/** A step takes 8 of the 25,000 events that an execution's history holds. The rest is room for retries. */
export const stepsPerExecution = 1000;

export const heartbeatSeconds = 60;

export function transitionId(from: string, to: string): string {
  return shortHash(`${from}/${to}`, 12);
}
