// The messages between the state machines and the functions. They hold ids and numbers, never a run's data.
import { shortHash } from '../../core/hash.ts';
import type { JsonObject } from '../../core/json.ts';

export interface MachineState {
  run: string;
  flow: string;
  /** The lead execution is the run's first, or that of its newest resume. Only this execution closes the run. */
  lead: string;
  /** How many steps the flow has committed. */
  seq: number;
  /** How many steps and detours the flow had completed when this execution began. */
  since: number;
  /** The Map state sets this after it has run the branches of a detour. */
  joined?: object;
  branches?: string[];
}

/**
 * A detour is work that the state machine does before it requests the same step again: a wait, a question or a fan-out.
 * `prefix` starts the names of the branches' executions.
 */
export type Detour =
  | { next: typeof routes.wait | typeof routes.ask; seconds: number }
  | { next: typeof routes.branches; branches: string[]; concurrency: number; prefix: string };

/** A runner's reply to a task, which becomes the machine's state. */
export interface TaskOutput extends MachineState {
  /** A transition's id, or one of `routes`. The Choice state sends any unknown value to `Step`. */
  next: string;
  /**
   * The successor's name, if `next` is `Successor`. A successor is a new execution that continues a flow before the
   * current execution's history fills up.
   */
  successor?: string;
}

/** The payload of `dispatch`. */
export interface Task {
  state: MachineState;
  token: string;
  /** The workflow version that the machine was compiled from. */
  version: string;
  /** If true, the token is for the process that answers the flow's question, and not for a runner. */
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

/** The error that `dispatch` throws for a task that no runner will handle. */
export const runClosedError = 'RunClosed';

/** A step takes 8 of the 25,000 events that an execution's history holds. The rest is room for retries. */
export const stepsPerExecution = 1000;

export const heartbeatSeconds = 60;

export function transitionId(from: string, to: string): string {
  return shortHash(`${from}/${to}`, 12);
}
