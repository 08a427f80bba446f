// How a flow ends. The root flow of a workflow with `finally` runs that first, and any other flow ends at once.
import type { Ending } from '../../contract/stored-run.ts';
import { formatDuration } from '../../core/duration.ts';
import { limits } from '../../core/limits.ts';
import type { Progress } from '../../storage/flow-items.ts';
import type { Values } from '../../storage/values.ts';
import { stopBranches } from '../state/branches.ts';
import type { FlowData } from '../state/flow-data.ts';
import { updateWaitingStatus } from '../state/run-status.ts';
import { endFlow, enterFinally, leaveFinally, type StateChange } from '../state/transitions.ts';
import type { Flow } from './flow.ts';

/** The change that ends the flow or enters `finally`. `seq` and `data` are the flow's once it is written. */
export async function endingChange(flow: Flow, ending: Ending, seq: number, data: FlowData): Promise<StateChange> {
  const { state, store, workflow, events } = flow;
  const [{ values }, { node }] = [store, state];
  await flow.browser.persist();
  if (state.closing) {
    if (ending.status !== 'completed')
      events.emit({ type: 'log.error', node, text: `The finally path failed: ${causeOf(ending)}` });
    return changeAfterFinally(values, state.closing);
  }
  if (state.branch || workflow.finally === undefined) return endFlow(await values.write(ending));

  await Promise.all([stopBranches(flow.services, store, state), flow.browser.live?.recover()]);
  await store.clearQuestions();
  await updateWaitingStatus(store);
  const value = ending.status === 'completed' ? { status: ending.status, reason: null, error: null } : ending;
  return enterFinally(workflow, seq, {
    node: workflow.finally,
    closing: await values.write({ ending, node, agenda: await values.readList(state.agenda) }),
    outputs: await data.with([{ node, name: 'run', value }]).writeOutputs(values, state),
  });
}

export async function changeAfterFinally(values: Values, closing: Required<Progress>['closing']): Promise<StateChange> {
  const { ending, node, agenda } = await values.read(closing);
  return leaveFinally({ node, ending: await values.write(ending), agenda: await values.writeList(agenda) });
}

function causeOf({ reason, error }: Exclude<Ending, { status: 'completed' }>): string {
  if (reason === 'timeout') return `it took more than ${formatDuration(limits.finallyMs)}.`;
  return reason === 'max_steps' ? `it took more than ${limits.finallySteps} steps.` : (error?.message ?? reason);
}
