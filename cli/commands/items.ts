// The commands that look at a run's items, and settle them.
import type { Item, Settlement } from '../../shared/contract/items.ts';
import type { ItemRecord } from '../../shared/contract/run.ts';
import { InputError, NotFoundError } from '../../shared/core/errors.ts';
import { isObject, type Json } from '../../shared/core/json.ts';
import { details } from '../../shared/runs/access/audit.ts';
import { filterItems, indexesOfLine, readItem, type ItemFilter } from '../../shared/runs/items/list.ts';
import { settleItem } from '../../shared/runs/items/settle.ts';
import { runStoreOf } from '../../shared/runs/lifecycle/list.ts';
import type { RunStore } from '../../shared/storage/run-store.ts';
import { asText } from '../../shared/workflow/expressions/templates.ts';
import { CommandAudit } from '../audit.ts';
import { describeItem } from '../batch-report.ts';
import { commandFor, openRuntime, type RuntimeFlags } from '../open-runtime.ts';
import { describeStep } from '../progress.ts';
import { log, oneLine, print, printJson, printPart, wantsJson } from '../terminal.ts';

interface ItemFlags extends RuntimeFlags {
  line?: number;
  index?: number;
}

/** Items are printed this many at a time, so that a long list starts at once and is never held whole. */
const partSize = 500;

export async function items(id: string, flags: ItemFlags & ItemFilter): Promise<number> {
  using runtime = await openRuntime(flags);
  const store = await runStoreOf(runtime.stores.storage, id);
  const { itemsTotal } = await store.run();
  const index = await chosenIndex(store, flags);
  if (index !== undefined) (wantsJson(flags) ? printJson : printItem)(await readItem(store, index));
  else if (wantsJson(flags)) await printList(partsOf(store, flags));
  else if (!(await printTable(partsOf(store, flags), (await store.batches.list()).length > 1)))
    log(itemsTotal === undefined ? 'The run has no items, as it has not reached a batch.' : 'There are no such items.');
  return 0;
}

export async function settle(id: string, as: Settlement, flags: ItemFlags): Promise<number> {
  using runtime = await openRuntime(flags);
  const store = await runStoreOf(runtime.stores.storage, id);
  await store.run();
  const index = await chosenIndex(store, flags);
  if (index === undefined)
    throw new InputError(
      `Name the item with --line N. "${commandFor('items', id, flags)} --status unknown" lists them.`,
    );
  const detail = await details.settleItem(store, index, as);
  await new CommandAudit(runtime.stores.storage).ofRun(store, 'settle', detail, () =>
    settleItem(runtime.stores, store, index, as),
  );
  const item = await readItem(store, index);
  log(describeItem(item));
  if (as === 'free') log(`To send it again: stepwright ${commandFor('retry', id, flags)}`);
  if (flags.json) printJson(item);
  return 0;
}

async function chosenIndex(store: RunStore, flags: ItemFlags): Promise<number | undefined> {
  const { line, index } = flags;
  if (line === undefined) return index;
  const found = await indexesOfLine(store, line);
  if (found.length === 0)
    throw new NotFoundError(
      `The run has no item on line ${line}. "${commandFor('items', store.id, flags)}" lists its items.`,
    );
  if (found.length > 1)
    throw new InputError(`Several batches have a line ${line}. Choose one item with --index: ${found.join(', ')}.`);
  return found[0];
}

async function* partsOf(store: RunStore, filter: ItemFilter): AsyncGenerator<Item[]> {
  const part: Item[] = [];
  for await (const [, item] of filterItems(store, filter))
    if (item && part.push(item) === partSize) yield part.splice(0);
  if (part.length > 0) yield part;
}

/** Prints one JSON array, with an item on each line. */
async function printList(parts: AsyncIterable<Item[]>): Promise<void> {
  // A part is held back until it is known whether a comma follows it.
  let held: string | undefined;
  for await (const part of parts) {
    if (!(await printPart(held === undefined ? '[' : `${held},`))) return;
    held = part.map((item) => `  ${JSON.stringify(item)}`).join(',\n');
  }
  print(held === undefined ? '[]' : `${held}\n]`);
}

/** Returns false if there are no items. A column can only grow, so later parts seldom shift. */
async function printTable(parts: AsyncIterable<Item[]>, hasSeveralBatches: boolean): Promise<boolean> {
  let widths: number[] | undefined;
  for await (const part of parts) {
    const rows = part.map(({ index, node, line, status, attempts, key, row, reason, result }) => [
      ...(hasSeveralBatches ? [String(index), oneLine(node)] : []),
      ...[String(line), status, String(attempts)],
      key === null ? oneLine(inBrief(row), 40) : oneLine(key),
      reason === null ? oneLine(inBrief(result), 200) : oneLine(reason),
    ]);
    const header = [...(hasSeveralBatches ? ['INDEX', 'BATCH'] : []), 'LINE', 'STATUS', 'ATTEMPTS', 'ITEM', 'DETAIL'];
    if (!widths) rows.unshift(header);
    const fitted = header.map((_, at) => Math.max(widths?.[at] ?? 0, ...rows.map((row) => row[at]?.length ?? 0)));
    const lines = rows.map((row) => row.map((cell, at) => cell.padEnd(fitted[at] ?? 0)).join('  '));
    widths = fitted;
    if (!(await printPart(lines.map((line) => line.trimEnd()).join('\n')))) break;
  }
  return widths !== undefined;
}

function inBrief(value: Json): string {
  if (!isObject(value)) return value === null ? '' : asText(value);
  return Object.entries(value)
    .map(([name, field]) => `${name}: ${asText(field)}`)
    .join(', ');
}

function printItem(item: ItemRecord): void {
  print(describeItem(item));
  print(`Row: ${JSON.stringify(item.row, null, 2)}`);
  for (const step of item.steps) print(describeStep(step));
  if (item.result !== null) print(`Result: ${JSON.stringify(item.result, null, 2)}`);
}
