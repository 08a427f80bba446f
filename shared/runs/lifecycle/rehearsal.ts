import { errorAt, type Ending, type RunItem } from '../../contract/stored-run.ts';
import type { StepError } from '../../contract/run.ts';
import type { Lease } from '../../engine/state/lease.ts';
import { endFlow } from '../../engine/state/transitions.ts';
import type { RunStore } from '../../storage/run-store.ts';

/** Replaces the ending of a rehearsal that has completed, so that it never reads as the success of a real run. */
export async function judgeRehearsal(run: RunItem, lease: Lease, reached: Ending): Promise<Ending> {
  if (reached.status !== 'completed' || reached.outcome === 'failure') return reached;
  const { store } = lease;
  const error = run.rehearsalError ? await store.values.read(run.rehearsalError) : await errorOfItems(store);
  const ending: Ending = error
    ? { status: 'failed', reason: 'rehearsal_failed', error }
    : { ...reached, outcome: 'rehearsed' };
  await lease.apply(endFlow(await store.values.write(ending)));
  return ending;
}

/** A site may reject one item for what it holds. If it rejects them all, nothing shows that it is unchanged. */
async function errorOfItems(store: RunStore): Promise<StepError | undefined> {
  for (const batch of await store.batches.list()) {
    const items = await Array.fromAsync(store.items.of(batch));
    const open = items.find(({ state: { status } }) => status !== 'rehearsed' && status !== 'rejected');
    const areAllRejected = items.every(({ state }) => state.status === 'rejected');
    const item = open ?? (areAllRejected ? (items.find(({ state }) => state.attempts > 0) ?? items[0]) : undefined);
    if (!item) continue;
    const { status, reason = 'It was not reached.' } = item.state;
    const what = open ? `The item on line ${item.row.line} is ${status}.` : 'Every item was rejected.';
    return errorAt(batch.node, 'RehearsalFailed', `${what} ${reason}`);
  }
  return undefined;
}
