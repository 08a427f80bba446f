import type { EventOf, RunEvent } from '../../shared/contract/events.ts';

type StepEnd = EventOf<'step.completed' | 'step.failed'>;

export interface EventLog {
  /** Events are grouped by the step of the root flow in which they happened. */
  byStep: Map<number, RunEvent[]>;
  /** This is the step of the root flow that started last. */
  latestStep?: { index: number; node: string };
  /** The run's record does not list the steps of branches, so they come from events. */
  branchSteps: StepEnd[];
  /** This counts the events that changed the run's record. */
  recordChanges: number;
}

export function toEventLog(events: RunEvent[]): EventLog {
  let latestStep: EventLog['latestStep'];
  const byStep = Map.groupBy(events, (event) => {
    if (event.type === 'step.started' && event.flow === undefined)
      latestStep = { index: event.step, node: event.node ?? '' };
    return latestStep?.index ?? 0;
  });
  const branchSteps = events.filter(isStepEnd).filter(({ flow }) => flow !== undefined);
  const recordChanges = events.filter(({ type }) => /^(run|step|browser\.download|chat\.files)/.test(type)).length;
  return { byStep, latestStep, branchSteps, recordChanges };
}

export function isStepEnd(event: RunEvent): event is StepEnd {
  return event.type === 'step.completed' || event.type === 'step.failed';
}
