import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { NIL, v5 } from 'uuid';
import { systemClock } from '../../shared/core/clock.ts';
import { newFlowAt } from '../../shared/engine/state/transitions.ts';
import { findRuns, listRuns } from '../../shared/runs/lifecycle/list.ts';
import { SqliteRecords } from '../../shared/storage/local/sqlite-records.ts';
import { RunStore } from '../../shared/storage/run-store.ts';

/** Stores a run that has ended, and runs nothing. It is for tests of lists. */
export function storeRun(storage, { id = randomUUID(), createdAt, ...fields }, inputs = {}) {
  const shown = { json: JSON.stringify({ inputs, message: null }) };
  const run = {
    id,
    version: 'none',
    status: 'completed',
    createdAt,
    endedAt: createdAt,
    shown,
    rootAgent: 'main',
    ...fields,
  };
  return new RunStore(storage, id).create(run, newFlowAt('main'));
}

/** A search reads a few of the words that sort beside its own, so stores that are compared must have the same ids. */
const idOf = (n) => v5(String(n), NIL);

/**
 * Stores this many runs in memory, and returns how many calls and rows each of some filtered lists reads. The runs that
 * the rare filters match are the oldest, which is the worst place for them.
 */
export async function costsOfListsAmong(count) {
  using records = await SqliteRecords.open(':memory:');
  const storage = { records, clock: systemClock };
  const timeOf = (n) => new Date(Date.parse('2020-01-01T00:00Z') + n * 60_000).toISOString();
  for (let n = 0; n < count; n++) {
    const rare = [
      { workflow: 'rare' },
      { status: 'failed' },
      { profile: 'rare' },
      { status: 'waiting' },
      { outcome: 'failure' },
    ][n];
    const usual = n % 2 ? { workflow: 'odd', status: 'cancelled' } : { workflow: 'even' };
    await storeRun(
      storage,
      { ...(rare ? { workflow: 'even', ...rare } : usual), id: idOf(n), createdAt: timeOf(n) },
      { claim: `C-${1_000_000 + n}` },
    );
  }
  const [oldest] = await listRuns(storage, { workflow: 'rare' });
  const filters = {
    workflow: [{ workflow: 'rare' }, 1],
    status: [{ status: 'failed' }, 1],
    open: [{ status: 'waiting' }, 1],
    wrong: [{ workflow: 'even', ok: false }, 2],
    disjoint: [{ workflow: 'odd', ok: true }, 0],
    dates: [{ since: timeOf(3), until: timeOf(6) }, 4],
    word: [{ search: 'c-1000004' }, 1],
    startOfWord: [{ search: '100000', workflow: 'even' }, 6],
    commonWord: [{ search: 'c' }, 50],
    commonStart: [{ search: '10' }, 50],
    absent: [{ search: 'c nothing' }, 0],
    id: [{ search: oldest.id.slice(0, 8) }, 1],
    profile: [{}, 1, { id: 'key', workflows: null, profiles: ['rare'] }],
  };

  let cost = 0;
  const [get, query] = [records.get.bind(records), records.query.bind(records)];
  records.get = (key) => (cost++, get(key));
  records.query = (...args) => query(...args).then((rows) => ((cost += 1 + rows.length), rows));
  const costs = {};
  for (const [name, [filter, matches, scope]] of Object.entries(filters)) {
    cost = 0;
    const found = [];
    for await (const run of findRuns(storage, filter, scope)) if (found.push(run) === 50) break;
    assert.equal(found.length, matches, name);
    costs[name] = cost;
  }
  return costs;
}
