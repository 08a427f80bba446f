// Every way in which a flow's stored progress can change. Each function describes a change, and `Lease.apply` writes it.
import type { Ending, Stored } from '../../contract/stored-run.ts';
import { limits } from '../../core/limits.ts';
import type {
  BatchPath,
  BatchPosition,
  FlowItem,
  FlowValues,
  OuterState,
  Pause,
  Progress,
  StepAttempt,
  StopRequest,
} from '../../storage/flow-items.ts';
import type { Workflow } from '../../workflow/model/graph.ts';

declare const isNamed: unique symbol;

/** Only this file can make one, so no other code changes a flow's progress. */
export type StateChange = Partial<FlowItem> & { readonly [isNamed]: true };

const change = (fields: Partial<FlowItem>): StateChange => fields as StateChange;

/** What a flow forgets when it is sent to another node from outside. The type makes this list every such field. */
const forgotten: Record<keyof StepAttempt | keyof StopRequest | 'attempts', undefined> = {
  pause: undefined,
  actedAt: undefined,
  failures: undefined,
  losses: undefined,
  cancelRequested: undefined,
  fault: undefined,
  attempts: undefined,
};

export function newFlowAt(node: string): FlowItem {
  return { seq: 0, node, budgetSeq: 0, spentMs: 0, page: 'blank' };
}

export function markActed({ seq }: Progress): StateChange {
  return change({ actedAt: seq });
}

export function markStoppedPath(): StateChange {
  return change({ hasStoppedPath: true });
}

/** Undefined ends the pause, and leaves the step where it is. */
export function setPause(pause: Pause | undefined): StateChange {
  const tries = pause && 'id' in pause && pause.tries;
  if (!tries) return change({ pause });
  return change({ pause, lastFanOut: tries, ...(tries.ids.length > 1 && { resumedFanOut: undefined }) });
}

/** Goes with a step that leads somewhere. A later visit to the same fan-out may have other work. */
export function leaveFanOut({ lastFanOut }: Progress): StateChange | undefined {
  return lastFanOut && !lastFanOut.isLeft ? change({ lastFanOut: { ...lastFanOut, isLeft: true } }) : undefined;
}

/** Goes with the pause that a person has asked for. */
export function grantPause(): StateChange {
  return change({ pauseRequested: undefined });
}

/** A person has had the page before the step, and lets it run. What they did is not the step's own act. */
export function runAfterPause(): StateChange {
  return change({ pause: undefined, actedAt: undefined });
}

export function inheritSpentTime(spentMs: number): StateChange {
  return change({ spentMs });
}

/** Gives the flow a copy of its variables that it owns, and so can lend to branches. */
export function ownVariables(outputs: FlowValues['outputs']): StateChange {
  return change({ outputs });
}

export type CommittedStep = FlowValues &
  Pick<Progress, 'node' | 'agenda' | 'loops' | 'actedNodes' | 'lastStep' | 'lastStepOf' | 'tally' | 'spentMs'> & {
    /** Set if the node has failed and is to be tried again. */
    retry: { now: number; delayMs: number } | undefined;
  };

export function commitStep(flow: FlowItem, { retry, ...step }: CommittedStep): StateChange {
  return change({
    ...step,
    seq: flow.seq + 1,
    pause: retry?.delayMs ? { since: retry.now, until: retry.now + retry.delayMs } : undefined,
    failures: retry && (flow.failures ?? 0) + 1,
    losses: flow.losses?.node === flow.node ? undefined : flow.losses,
  });
}

/** Goes with the commit of a batch node's step. The path has a budget of its own. */
export function startPath(flow: FlowItem, position: BatchPosition, kind: BatchPath): StateChange {
  const batch = { ...position, path: { kind, outer: outerStateOf(flow) } };
  return change({ batch, loops: undefined, returned: undefined, budgetSeq: flow.seq + 1, spentMs: 0 });
}

/**
 * Puts the flow at its batch node, with what it had there before its last path. `seq` is the flow's once this is
 * written. `keepsData` lets the variables and the dictionary of a `setup` become those of the batch.
 */
export function returnToBatch(flow: FlowItem, position: BatchPosition, seq: number, keepsData = false): StateChange {
  const { outputs, dictionary, ...outer } = outerStateOf(flow.batch?.path?.outer ?? flow);
  return change({
    ...{ pause: undefined, actedAt: undefined, failures: undefined, losses: undefined },
    ...outer,
    ...(!keepsData && { outputs, dictionary }),
    batch: position,
    node: position.node,
    budgetSeq: seq - position.steps,
    spentMs: position.spentMs,
  });
}

export function setBatch(batch: BatchPosition | undefined): StateChange {
  return change({ batch });
}

/** The flow as it is to everything outside its batch: at the batch node, with the data that it had there. */
export function outsideBatch(flow: FlowItem): FlowItem {
  const { batch } = flow;
  return batch ? { ...flow, ...outerStateOf(batch.path?.outer ?? flow), node: batch.node, batch: undefined } : flow;
}

/** Every field is named, so that writing these also clears those that were absent. */
function outerStateOf({ outputs, dictionary, returned, agenda, loops }: OuterState): OuterState {
  return { outputs, dictionary, returned, agenda, loops };
}

/** The browser was lost, and the same node runs again. `finally` gets a blank page. */
export function retryAfterLoss({ closing }: Progress, losses: StepAttempt['losses']): StateChange {
  return change({
    losses,
    actedAt: undefined,
    pause: undefined,
    ...(closing && { page: 'blank', checkpoint: undefined }),
  });
}

/** The sandbox was killed, and the same node runs again on the same page. */
export function retryAfterKill(losses: StepAttempt['losses']): StateChange {
  return change({ losses });
}

/** The browser was lost, and the flow starts again on a blank page, at the workflow's `onBrowserLost`. */
export function restartAfterLoss(at: Pick<FlowItem, 'node' | 'loops' | 'actedNodes' | 'losses'>): StateChange {
  const cleared = {
    checkpoint: undefined,
    pause: undefined,
    agenda: undefined,
    actedAt: undefined,
    failures: undefined,
  };
  return change({ ...at, ...cleared, page: 'blank' });
}

export function endFlow(ending: Stored<Ending>): StateChange {
  return change({ ending });
}

/** `seq` is the flow's once this change is written. */
export function enterFinally(
  workflow: Workflow,
  seq: number,
  at: Pick<FlowItem, 'node' | 'closing' | 'outputs'>,
): StateChange {
  return change({
    ...forgotten,
    ...at,
    agenda: undefined,
    // These leave the flow just the steps and the time that `finally` is allowed.
    budgetSeq: seq + limits.finallySteps - workflow.maxSteps,
    spentMs: workflow.timeoutMs - limits.finallyMs,
  });
}

/** Puts the flow back where it first ended, so that it can be resumed from there. */
export function leaveFinally(at: Pick<Progress, 'node' | 'agenda' | 'ending'>): StateChange {
  return change({ ...at, closing: undefined });
}

/** Resumes a flow at a node, with a new budget of steps and time. */
export function reopen(flow: FlowItem, at: Pick<Progress, 'node' | 'agenda' | 'resumedFanOut'>): StateChange {
  const { seq, checkpoint, actedAt, restarts = 0 } = flow;
  return change({
    ...forgotten,
    ...outerStateOf(outsideBatch(flow)),
    ...leaveFanOut(flow),
    ...at,
    batch: undefined,
    pauseRequested: undefined,
    page: checkpoint ? 'saved' : 'blank',
    budgetSeq: seq,
    spentMs: 0,
    restarts: restarts + Number(actedAt === seq),
    closing: undefined,
    ending: undefined,
  });
}
