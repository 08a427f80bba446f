// Fills in, on first use, what release 0.1.0 did not store about its runs.
import { inParallel } from '../core/async.ts';
import type { Storage } from './ports.ts';
import { RunIndex } from './run-index.ts';
import { RunStore } from './run-store.ts';
import { Table } from './table.ts';

/** Visits the list of all runs once, newest first, `limit` at a time. An interrupted call is continued by the next. */
export async function upgradeRuns(
  { records }: Storage,
  { name, limit }: { name: string; limit: number },
  visit: (entries: { id: string; isIndexed?: true }[]) => Promise<unknown>,
): Promise<void> {
  const upgrades = new Table<{ from?: string; isDone?: true }>(records, 'upgrades');
  for (let progress = await upgrades.get(name); !progress?.isDone;) {
    // A page begins with the last run of the page before, so `visit` must be safe to repeat.
    const rows = await new RunIndex(records).runs.query({ from: progress?.from, descending: true, limit });
    await visit(rows.map(({ item }) => item));
    const set = rows.length < limit ? { isDone: true as const } : { from: rows.at(-1)?.sort };
    progress = await upgrades.update(name, { set });
  }
}

export function indexEarlierRuns(storage: Storage): Promise<void> {
  return upgradeRuns(storage, { name: 'run-index', limit: 1000 }, (entries) => {
    const earlier = entries.filter(({ isIndexed }) => !isIndexed).map(({ id }) => new RunStore(storage, id));
    return inParallel(earlier, (store) => store.findRun().then((run) => run && store.addToIndex(run)));
  });
}
