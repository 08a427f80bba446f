import { cutOffReason } from '../../engine/state/item-ledger.ts';
import { writeResults } from '../../engine/state/results.ts';
import type { ItemCounts } from '../../contract/items.ts';
import type { RunStore } from '../../storage/run-store.ts';

/** Gives each item of a run that has ended its last status, and writes the results. It is safe to repeat. */
export async function closeItems(store: RunStore): Promise<ItemCounts | undefined> {
  if ((await store.batches.list()).length === 0) return undefined;
  for await (const { index, state } of store.items.all()) {
    if (state.status !== 'pending' || !state.hasActed) continue;
    await store.items.change(index, ({ status }) =>
      status === 'pending' ? { status: 'unknown', reason: cutOffReason } : undefined,
    );
  }
  return writeResults(store);
}
