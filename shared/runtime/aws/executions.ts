// Starts and wakes the executions of runs. Each function is safe to repeat.
import { isHeld } from '../../engine/state/lease.ts';
import type { Stores } from '../../engine/state/services.ts';
import { RunLock } from '../../runs/queue/lock.ts';
import { questionOf, type FlowItem } from '../../storage/flow-items.ts';
import { openExecutions } from '../../storage/open-executions.ts';
import { RunStore } from '../../storage/run-store.ts';
import { digest } from '../../storage/table.ts';
import type { StepFunctions } from './step-functions.ts';

export async function startExecution(machines: StepFunctions, store: RunStore): Promise<void> {
  const { seq, detours = 0, execution } = await store.flow();
  if (execution)
    await machines.start({ run: store.id, flow: store.flowId, lead: execution, seq, since: seq + detours });
}

/** Starts the run that now holds the lock. A queued run has no execution until then, so it costs nothing. */
export async function startLockHolder(stores: Stores, machines: StepFunctions, id: string): Promise<void> {
  const lock = new RunLock(stores, id);
  const holder = await lock.advance();
  const store = holder === undefined ? undefined : new RunStore(stores.storage, holder);
  if (store && (await store.findRun())?.status === 'queued') {
    await startExecution(machines, store);
    await lock.take(store);
  }
}

const finallyInfix = '-finally-';

export function isFinallyExecution(execution: string): boolean {
  return execution.slice(execution.lastIndexOf(':')).includes(finallyInfix);
}

/** Starts one more execution, to run `finally` for a run whose execution ended early. */
export async function startFinally(
  { storage }: Stores,
  machines: StepFunctions,
  store: RunStore,
  ended: string,
): Promise<void> {
  const execution = finallyExecutionAfter(ended, store.id);
  await openExecutions(storage).put(execution, { run: store.id, openedAt: storage.clock.now() });
  // This takes no lease, so that a runner that still has the page open can serve the new execution.
  await store.updateFlow({ set: { execution } }, [{ field: 'execution', equals: ended }]);
  if ((await store.flow()).execution === execution) await startExecution(machines, store);
}

export function finallyExecutionAfter(ended: string, run: string): string {
  return `${ended.slice(0, ended.lastIndexOf(':'))}:${run}${finallyInfix}${digest(ended).slice(0, 8)}`;
}

/** Completes the `Ask` task of a takeover that has no runner. The next runner attaches to its page, and asks on. */
export async function wakeForPerson(stores: Stores, machines: StepFunctions, flow: FlowItem): Promise<void> {
  const { takeover, isPageRemote } = questionOf(flow) ?? {};
  if (takeover && isPageRemote && flow.askToken && !isHeld(flow, stores))
    await machines.completeTask(flow.askToken, {});
}

/** Completes the `Ask` task of each flow whose question has been answered. */
export async function wakeAnswered(store: RunStore, machines: StepFunctions): Promise<void> {
  for (const { sort: flowId, item } of await store.questions.query()) {
    if ((item.answer === undefined && !item.isPageGone) || item.closed) continue;
    // `dispatch` writes the token to the same item, so whichever comes second sees the other.
    const flow = await store.ofFlow(flowId).updateFlow({ set: { answered: item.id } });
    if (flow?.askToken) await machines.completeTask(flow.askToken, {});
  }
}
