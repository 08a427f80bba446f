import type { EventOf, RunEvent } from '../../shared/contract/events.ts';

type StepEnd = EventOf<'step.completed' | 'step.failed'>;

/** The server's limit of the same name. A run's record lists the steps of only this many items. */
export const itemsWithStepsInRecord = 50;

export interface EventLog {
  /** Events are grouped by the step of the root flow in which they happened. */
  byStep: Map<number, RunEvent[]>;
  /** This is the step of the root flow that started last. */
  latestStep?: { index: number; node: string };
  /** The run's record does not list the steps of branches, so they come from events. */
  branchSteps: StepEnd[];
  hasLostBrowser: boolean;
  /** Says which remote browser a flow is waiting for. Its step has not started, so no step shows this. */
  browserWait: string | undefined;
  /** This counts the events that changed the run's record. */
  recordChanges: number;
}

export function toEventLog(events: RunEvent[]): EventLog {
  let latestStep: EventLog['latestStep'];
  let [lastNumber, hasBatch] = [-1, false];
  const byStep = Map.groupBy(events, (event) => {
    hasBatch ||= event.type === 'batch.started';
    if (event.type === 'step.started' && event.flow === undefined) {
      // The record leaves out the steps between a batch's items, so from there on a step's number is not its index.
      const index = hasBatch && latestStep ? latestStep.index + Number(event.step !== lastNumber) : event.step;
      [latestStep, lastNumber] = [{ index, node: event.node ?? '' }, event.step];
    }
    return latestStep?.index ?? 0;
  });
  const branchSteps = events.filter(isStepEnd).filter(({ flow }) => flow !== undefined);
  const recordChanges = events.filter(({ type }) => /^(run|step|browser\.download|chat\.files)/.test(type)).length;
  const hasLostBrowser = events.some(({ type }) => type === 'browser.lost');
  return { byStep, latestStep, branchSteps, hasLostBrowser, browserWait: browserWaitOf(events), recordChanges };
}

function browserWaitOf(events: RunEvent[]): string | undefined {
  const waits = new Map<string | undefined, string>();
  for (const event of events) {
    if (event.type === 'browser.waiting') waits.set(event.flow, event.text);
    else if (event.type === 'step.started') waits.delete(event.flow);
  }
  return waits.values().next().value;
}

export function isStepEnd(event: RunEvent): event is StepEnd {
  return event.type === 'step.completed' || event.type === 'step.failed';
}
