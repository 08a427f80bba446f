// How a flow ends: at once, or for the root flow of a workflow with `finally`, after that.
import type { Json } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import type { Ending, FlowItem } from '../../storage/run-items.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { formatDuration } from '../../workflow/model/duration.ts';
import { agendaOf } from '../state/agenda.ts';
import { stopBranches } from './branches.ts';
import type { FlowData } from '../state/flow-data.ts';
import type { Flow } from './flow.ts';
import { showWhetherWaiting } from '../../runs/questions/announce.ts';

/** What a write must set to end the flow. `seq` and `data` are as that write leaves them. */
export async function endingChanges(
  flow: Flow,
  ending: Ending,
  seq: number,
  data: FlowData,
): Promise<Partial<FlowItem>> {
  const { state, store, workflow, events } = flow;
  const { values } = store;
  await flow.browser.keepWithTheProfile();
  if (state.closing) {
    if (ending.status !== 'completed')
      events.emit('log.error', state.node, { text: `The finally path failed: ${causeOf(ending)}` });
    return endingAfterFinally(store, state.closing);
  }
  if (state.branch || workflow.finally === undefined) return { ending: await values.write(ending) };

  await Promise.all([stopBranches(flow.services, store, state), flow.browser.live?.recover()]);
  await store.clearQuestions();
  await showWhetherWaiting(store);
  const run = ending.status === 'completed' ? { status: ending.status, reason: null, error: null } : ending;
  return {
    closing: await values.write({ ending, node: state.node, agenda: await agendaOf(flow) }),
    node: workflow.finally,
    outputs: await values.write(withRun(flow, data, run).outputs),
    // So that just its own steps and time are left of the flow's.
    budgetSeq: seq + limits.finallySteps - workflow.maxSteps,
    spentMs: workflow.timeoutMs - limits.finallyMs,
    agenda: undefined,
    pause: undefined,
    actedAt: undefined,
    losses: undefined,
    failures: undefined,
    attempts: undefined,
    cancelRequested: undefined,
    fault: undefined,
  };
}

/** The flow is left where it first ended, for a resume. */
export async function endingAfterFinally(
  { values }: RunStore,
  closing: NonNullable<FlowItem['closing']>,
): Promise<Partial<FlowItem>> {
  const { ending, node, agenda } = await values.read(closing);
  return {
    ending: await values.write(ending),
    node,
    agenda: agenda.length > 0 ? await values.write(agenda) : undefined,
    closing: undefined,
  };
}

function withRun({ state }: Flow, data: FlowData, run: Json): FlowData {
  return data.with([{ node: state.node, name: 'run', value: run }]);
}

function causeOf({ reason, error }: Exclude<Ending, { status: 'completed' }>): string {
  if (reason === 'timeout') return `it took more than ${formatDuration(limits.finallyMs)}.`;
  return reason === 'max_steps' ? `it took more than ${limits.finallySteps} steps.` : (error?.message ?? reason);
}
