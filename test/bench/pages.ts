// The console's two long lists in a real browser, with 100,000 runs or items beside 10,000.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { readRecord } from '../../shared/runs/lifecycle/record.ts';
import { SqliteRecords } from '../../shared/storage/local/sqlite-records.ts';
import { openConsole, startBrowser, startServing } from '../console/page.ts';
import { writeFiles } from '../support/folders.ts';
import { storeRun } from '../support/stored-runs.ts';
import { workflowFiles } from '../support/workflows.ts';
import { newHome, run } from './local.ts';
import { compare } from './report.ts';

/** Only the oldest 50 have failed, which is the worst place for a filter. They are made in memory, and written at once. */
async function storeRuns(storage, count) {
  using memory = await SqliteRecords.open(':memory:');
  const rows = [];
  const records = {
    put: (key, item, when) => (rows.push({ ...key, item }), memory.put(key, item, when)),
    putAll: (more) => (rows.push(...more), memory.putAll(more)),
    query: (...args) => memory.query(...args),
    get: (key) => memory.get(key),
  };
  for (let n = 0; n < count; n++) {
    const createdAt = new Date(Date.parse('2020-01-01T00:00Z') + n * 60_000).toISOString();
    const status = n < 50 ? 'failed' : 'completed';
    await storeRun({ ...storage, records }, { workflow: 'nightly', status, createdAt }, { claim: `C-${n}` });
  }
  await storage.records.putAll(rows);
}

/** The last row is rejected. */
async function runBatch(home, count) {
  const file = `${home.folder}/rows.csv`;
  const rows = Array.from({ length: count }, (_, n) => `C-${n},${n < count - 1 ? n : 'many'}`);
  fs.writeFileSync(file, ['id,amount', ...rows].join('\n'));
  const all = { type: 'batch', file: 'uploads/rows.csv', columns: { id: 'text', amount: 'number' }, flow: 'one' };
  const workflow = { nodes: { all, one: { type: 'output', result: '${item.id}' } } };
  writeFiles(`${home.folder}/workflows/test`, workflowFiles(workflow));
  const { id, items } = await readRecord(await run(home, workflow, {}, [file]));
  assert.deepEqual([items.done, items.rejected], [count - 1, 1]);
  return id;
}

const { browser, close } = await startBrowser();

async function consoleWith(count) {
  using home = await newHome();
  await storeRuns(home.storage, count);
  const id = await runBatch(home, count);
  const { url, key, stop } = await startServing(`${home.folder}/workflows`, { STEPWRIGHT_HOME: home.folder });
  const { page, signIn, button } = await openConsole(browser, url);
  await signIn(key);
  await button('Sign out').waitFor();
  const msToShow = (address, rows) => async () => {
    await page.goto('about:blank');
    await page.goto(`${url}/#/${address.replace('ID', id)}`, { waitUntil: 'commit' });
    const hasRows = (wanted) => document.querySelectorAll('tbody tr').length >= wanted && performance.now();
    return (await page.waitForFunction(hasRows, rows)).jsonValue();
  };
  return { msToShow, stop };
}

const [tenth, whole] = [await consoleWith(10_000), await consoleWith(100_000)];
for (const [work, address, rows, goal] of [
  ['The run list with a filter, at 100,000', 'runs?workflow=nightly&ok=false', 50, { atMost: 1.2 }],
  ["A run's Items tab, at 100,000", 'runs/ID', 20, { atMost: 1.2 }],
  ['The same, filtered to the last item', 'runs/ID?status=rejected', 1, {}],
]) {
  const sides = { whole: whole.msToShow(address, rows), tenth: tenth.msToShow(address, rows) };
  await compare(work, 'At 10,000', sides, goal);
}
await Promise.all([close(), tenth.stop(), whole.stop()]);
