import type { Item, ItemStatus } from '../../contract/items.ts';
import { filledStep, type ItemRecord } from '../../contract/run.ts';
import { NotFoundError } from '../../core/errors.ts';
import type { StoredItem } from '../../storage/items.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { asText } from '../../workflow/expressions/templates.ts';

export interface ItemFilter {
  status?: ItemStatus | undefined;
  /** The row's number, or text that the row, the key, the reason or the result has, in any case. */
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
    const mustSearch = item && wanted && wanted !== String(item.line);
    const texts = mustSearch ? [...stored.row.cells, item.key, item.reason, item.result] : undefined;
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

/** The indexes of the items on this line: one for each of the run's batches that has it. */
export async function indexesOfLine({ batches }: RunStore, line: number): Promise<number[]> {
  const found: number[] = [];
  for (const batch of await batches.list()) {
    // Lines rise with the index, with gaps for empty rows and for rows that a retry has left behind.
    for (let [low, high] = [batch.first, batch.first + batch.total - 1]; low <= high;) {
      const middle = Math.floor((low + high) / 2);
      const row = await batches.row(batch, middle);
      if (row.line === line) found.push(middle);
      if (row.line <= line) low = middle + 1;
      if (row.line >= line) high = middle - 1;
    }
  }
  return found;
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
