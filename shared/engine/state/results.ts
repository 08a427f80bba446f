// The results files: each batch's input, with the status, the reason and the result of each row.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { countsOf, type ItemCounts } from '../../contract/items.ts';
import { inParallel } from '../../core/async.ts';
import { isObject, own, type Json, type JsonObject } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import type { StoredBatch } from '../../storage/batches.ts';
import type { StoredItem } from '../../storage/items.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { writeTable, type TableContents } from '../../tables/write.ts';

/** It is the writer of these files, as a flow is of others. */
export const resultsWriter = 'results';

/** Writes the file of each of the run's batches, and corrects the run's counts. Returns undefined if it has none. */
export async function writeResults(store: RunStore): Promise<ItemCounts | undefined> {
  const batches = await store.batches.list();
  if (batches.length === 0) return undefined;
  const counts = countsOf(0);
  for (const batch of batches) {
    const items = await Array.fromAsync(store.items.of(batch));
    counts.total += items.length;
    for (const { state } of items) counts[state.status] = (counts[state.status] ?? 0) + 1;
    const { header, format, separator } = await store.values.read(batch.layout);
    const extension = format === 'xlsx' ? 'xlsx' : 'csv';
    const bytes = await writeTable(await contentsOf(store, header, items), extension, { separator });
    await save(store, await freePath(store, batch, extension), bytes);
  }
  await store.items.setCounts(counts);
  return counts;
}

async function contentsOf({ values }: RunStore, header: string[], items: StoredItem[]): Promise<TableContents> {
  const results = await inParallel(items, async ({ state }) =>
    fieldsOf(state.result ? await values.read(state.result) : null),
  );
  const names = [...new Set(results.flatMap(Object.keys))];
  // Results with fields of their own for each row would make a table as wide as it is long.
  const isTooWide = names.length > limits.resultColumns;
  const resultCells = (result: JsonObject = {}): Json[] =>
    isTooWide ? [Object.keys(result).length > 0 ? result : null] : names.map((name) => own(result, name) ?? null);
  return {
    header: withHeadings(header, ['status', 'reason', ...(isTooWide ? ['result'] : names)]),
    rows: items.map(({ row, state }, at) => [
      ...row.cells,
      state.status,
      state.reason ?? null,
      ...resultCells(results[at]),
    ]),
  };
}

function fieldsOf(result: Json): JsonObject {
  return isObject(result) ? result : result === null ? {} : { result };
}

/** An added heading that is taken gets a number, so that the file can be read again. */
function withHeadings(header: string[], added: string[]): string[] {
  const taken = new Set(header.map((heading) => heading.trim().toLowerCase()));
  const unique = added.map((wanted) => {
    let heading = wanted;
    for (let copy = 2; taken.has(heading.toLowerCase()); copy++) heading = `${wanted} (${copy})`;
    taken.add(heading.toLowerCase());
    return heading;
  });
  return [...header, ...unique];
}

/** A file that a script has written, or the portal has given, keeps its name. */
async function freePath(store: RunStore, { number }: StoredBatch, extension: string): Promise<string> {
  const name = number === 0 ? 'results' : `results-${number + 1}`;
  for (let copy = 1; ; copy++) {
    const file = `/${name}${copy === 1 ? '' : ` (${copy})`}.${extension}`;
    const entry = await store.folder('downloads').entry(file);
    if (!entry || entry.writes?.at(-1)?.flow === resultsWriter) return file;
  }
}

async function save(store: RunStore, target: string, bytes: Uint8Array): Promise<void> {
  await using scratch = await fs.mkdtempDisposable(path.join(os.tmpdir(), 'stepwright-results-'));
  const file = path.join(scratch.path, 'results');
  await fs.writeFile(file, bytes);
  const change = { id: randomUUID(), kind: 'file', size: bytes.length, modified: store.clock.now(), file } as const;
  await store.folder('downloads').apply(resultsWriter, new Map([[target, change]]));
}
