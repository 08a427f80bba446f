import type { RunEvent, Step } from '../../shared/client/index.ts';

export interface EventLog {
  /** Events are grouped by the step of the root flow in which they happened. */
  byStep: Map<number, RunEvent[]>;
  /** This is the step of the root flow that started last. */
  latestStep?: { index: number; node: string };
  /** The run's record does not list the steps of branches, so they come from events. */
  branchSteps: Step[];
  /** This counts the events that changed the run's record. */
  recordChanges: number;
}

export function toEventLog(events: RunEvent[]): EventLog {
  let latestStep: EventLog['latestStep'];
  const byStep = Map.groupBy(events, ({ type, flow, step, node }) => {
    if (type === 'step.started' && flow === undefined) latestStep = { index: Number(step), node: node ?? '' };
    return latestStep?.index ?? 0;
  });
  const branchSteps = events.filter((event) => event.flow !== undefined && isStepEnd(event)) as unknown as Step[];
  const recordChanges = events.filter(({ type }) => /^(run|step|browser\.download|chat\.files)/.test(type)).length;
  return { byStep, latestStep, branchSteps, recordChanges };
}

export function isStepEnd({ type }: RunEvent): boolean {
  return type === 'step.completed' || type === 'step.failed';
}
