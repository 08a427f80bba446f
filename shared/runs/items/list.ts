import type { Item, ItemStatus } from '../../contract/items.ts';
import { filledStep, type ItemRecord } from '../../contract/run.ts';
import { NotFoundError } from '../../core/errors.ts';
import type { StoredItem } from '../../storage/items.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { asText } from '../../workflow/expressions/templates.ts';

export interface ItemFilter {
  status?: ItemStatus | undefined;
  /** Text that the row, the key, the reason or the result has, in any case. */
  search?: string | undefined;
}

/** Yields each index from `start` on, with its item if that passes the filter, so that a caller can stop a long search. */
export async function* filterItems(
  store: RunStore,
  { status, search = '' }: ItemFilter,
  start = 0,
): AsyncGenerator<[number, Item | undefined]> {
  const wanted = folded(search.trim());
  for await (const stored of store.items.all(start)) {
    const item = status === undefined || stored.state.status === status ? await itemOf(store, stored) : undefined;
    const texts = item && wanted ? [...stored.row.cells, item.key, item.reason, item.result] : undefined;
    const isFound = texts?.some((text) => text !== null && folded(asText(text)).includes(wanted)) ?? true;
    yield [stored.index, isFound ? item : undefined];
  }
}

export async function readItem(store: RunStore, index: number): Promise<ItemRecord> {
  const [item, steps] = await Promise.all([findItem(store, index), store.items.steps(index)]);
  return { ...(await itemOf(store, item)), steps: steps.map(filledStep) };
}

export async function findItem(store: RunStore, index: number): Promise<StoredItem> {
  const found = await store.items.find(index);
  if (found) return found;
  throw new NotFoundError(`The run ${store.id} has no item ${index}. "items ${store.id}" lists its items.`);
}

async function itemOf({ values }: RunStore, { batch, index, row, state }: StoredItem): Promise<Item> {
  const { status, reason = null, attempts, runId = null } = state;
  const result = state.result ? await values.read(state.result) : null;
  return {
    index,
    node: batch.node,
    line: row.line,
    key: row.key,
    status,
    reason,
    result,
    attempts,
    row: row.value,
    runId,
  };
}

function folded(text: string): string {
  return text.normalize('NFC').toLowerCase();
}
