// A person has looked at the site, and says whether it has an unknown item.
import type { Settlement } from '../../contract/items.ts';
import { ConflictError, NotFoundError } from '../../core/errors.ts';
import { isUnderWay } from '../../engine/state/key-owners.ts';
import type { Stores } from '../../engine/state/services.ts';
import { settleItemsOfKey, type Finding } from '../../engine/state/settle.ts';
import { OnceKeys, type HeldKey } from '../../storage/once.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { loadVersion } from '../../storage/versions.ts';
import { readStoredWorkflow } from '../../workflow/parse/read-workflow.ts';
import { findItem } from './list.ts';

const findings: Record<Settlement, Finding> = {
  done: { as: 'done', result: null, reason: 'A person found it on the site.' },
  free: { as: 'free', reason: 'A person did not find it on the site, and freed it.' },
};

export function unknownKeyError(workflowId: string, key: string): NotFoundError {
  return new NotFoundError(`The workflow with the id "${workflowId}" has no key "${key}". "once list" shows its keys.`);
}

/** `workflowId` is the `id` that the keys belong to. A key that is done can be freed too, to have it sent again. */
export async function settleKey(stores: Stores, workflowId: string, text: string, as: Settlement): Promise<void> {
  const [keys, key] = [new OnceKeys(stores.storage, workflowId), text.normalize('NFC')];
  const held = await keys.holderOf(key);
  if (!held || held.isReserved) throw unknownKeyError(workflowId, key);
  await settleHeldKey(stores, keys, held, as);
}

/** Settling the item also settles it in the run that sent it. `checkSender` can refuse that by throwing. */
export async function settleItem(
  stores: Stores,
  store: RunStore,
  index: number,
  as: Settlement,
  checkSender?: (runId: string) => Promise<void>,
): Promise<void> {
  const { row, state } = await findItem(store, index);
  if (state.status !== 'unknown')
    throw new ConflictError(`The item on line ${row.line} is ${state.status}. Only an unknown item can be settled.`);
  const { id } = readStoredWorkflow(await loadVersion(stores.storage.blobs, (await store.run()).version));
  const keys = new OnceKeys(stores.storage, id);
  const held = row.key === null ? undefined : await keys.holderOf(row.key);
  if (held) await checkSender?.(held.runId);
  if (held?.state === 'done' && as === 'free')
    throw new ConflictError(`The run ${held.runId} has done "${held.key}" since. Settle the item as done.`);
  if (held) await settleHeldKey(stores, keys, held, as);
  await settleItemsOfKey(stores.storage, [{ runId: store.id, index }], findings[as]);
}

async function settleHeldKey(stores: Stores, keys: OnceKeys, held: HeldKey, as: Settlement): Promise<void> {
  const { key, owner, runId, state } = held;
  if (state === 'unknown' && (await isUnderWay(stores, owner)))
    throw new ConflictError(`The run ${runId} is sending "${key}" now. Wait for it, or cancel it.`);
  if (state === 'unknown' || as === 'free') {
    const items = await keys.settle(key, owner, as === 'done' ? 'done' : 'released', null);
    if (!items) throw new ConflictError(`The key "${key}" has just changed. Look at it again.`);
  }
  await settleItemsOfKey(stores.storage, held.items ?? [], findings[as]);
}
