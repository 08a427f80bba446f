// A question whose answer is of no use without its page is withdrawn when that page is gone.
import { isHeld } from '../../engine/state/lease.ts';
import { updateWaitingStatus } from '../../engine/state/run-status.ts';
import type { Stores } from '../../engine/state/services.ts';
import { isOpen } from '../../storage/questions.ts';
import type { RunStore } from '../../storage/run-store.ts';

/** The flow is then due, and decides what follows when it is next run. */
export async function withdrawQuestion(store: RunStore, id: string): Promise<void> {
  const isUnanswered = [
    { field: 'id', equals: id },
    { field: 'answer', exists: false },
  ];
  await store.questions.update(store.flowId, { set: { isPageGone: true } }, isUnanswered);
  await updateWaitingStatus(store);
}

/** For a process that was killed, and could not withdraw its own. Returns whether there was such a question. */
export async function withdrawLostQuestions(stores: Stores, run: RunStore): Promise<boolean> {
  let hasWithdrawn = false;
  for (const { sort, item } of await run.questions.query()) {
    if (item.pageHolder === undefined || !isOpen(item)) continue;
    const store = run.ofFlow(sort);
    const flow = await store.findFlow();
    if (flow?.holder === item.pageHolder && isHeld(flow, stores)) continue;
    await withdrawQuestion(store, item.id);
    hasWithdrawn = true;
  }
  return hasWithdrawn;
}
