import type { RunStore } from '../../storage/run-store.ts';
import type { StepFunctions } from './step-functions.ts';

/** Ends the waiting state of each flow that has its answer. It can be repeated. */
export async function wakeAnswered(store: RunStore, machines: StepFunctions): Promise<void> {
  for (const { sort: flowId, item } of await store.questions.query()) {
    if (item.answer === undefined || item.closed) continue;
    // `dispatch` writes the token to the same item, so whichever comes second sees the other.
    const flow = await store.ofFlow(flowId).updateFlow({ set: { answered: item.id } });
    if (flow?.askToken) await machines.answer(flow.askToken, {});
  }
}
