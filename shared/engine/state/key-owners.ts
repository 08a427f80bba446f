// Who holds a once key: a step, or the item of a batch.
import { hasEnded } from '../../contract/stored-run.ts';
import type { FlowItem, Sending } from '../../storage/flow-items.ts';
import { RunStore } from '../../storage/run-store.ts';
import { isHeld } from './lease.ts';
import type { Stores } from './services.ts';

/** The owner is the same if the step is run again, which happens only if it had not acted. */
export function stepOwnerOf({ id, flowId }: RunStore, { seq, restarts = 0, closing }: FlowItem): string {
  return `${id}/${flowId}/${seq}/${restarts}/${Number(!!closing)}`;
}

/** The item that the flow's steps send. `setup` and `check` send none. */
export function sendingOf({ id, flowId }: RunStore, { batch, branch }: FlowItem): Sending | undefined {
  if (!batch?.item || batch.path?.kind !== 'flow') return branch?.sending;
  const { index, item } = batch;
  return { index, key: item.key, attempts: item.attempts, owner: `${id}/${flowId}/item/${index}/${item.attempts}` };
}

/** Whether the owner of a key may still act under it. */
export async function isUnderWay(stores: Stores, owner: string): Promise<boolean> {
  const [runId = '', flowId = '', seq] = owner.split('/');
  const store = new RunStore(stores.storage, runId, flowId);
  const flow = await store.findFlow();
  if (!flow || flow.ending) return false;
  if (seq !== 'item') return flow.seq === Number(seq) && isHeld(flow, stores);
  if (sendingOf(store, flow)?.owner !== owner) return false;
  if (isHeld(flow, stores)) return true;
  // An item goes on without a process while it waits, and in a stack while it passes from one runner to the next.
  const run = flow.cancelRequested ? undefined : await store.findRun();
  return run !== undefined && !hasEnded(run) && (flow.pause !== undefined || run.isInAStack === true);
}
