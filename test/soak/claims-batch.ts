// The nightly claims under random faults, on either runtime. ROWS sets how many, and SEED repeats the random choices.
import { expect, onTestFinished } from 'vitest';
import { settleItem } from '../../shared/runs/items/settle.ts';
import { checkResults, claimsCsv, example, resultsIn } from '../runs/jobs.ts';
import { startPortal } from '../sites/portal/portal.ts';
import { descendantsOf, signal } from '../support/processes.ts';
import { report } from '../support/runs.ts';
import { startGateway } from './gateway.ts';

export const seed = Number(process.env.SEED ?? Date.now() % 1e6);
export const rows = Number(process.env.ROWS ?? 300);
const shares = { browser: 4, outage: 3, lost: 2, 'lost, and admitted': 3, stored: 3, 'stored late': 3 };

// The example's check never frees a claim. This one does when the gateway admits that it has lost it.
const check = `const lookUp = require('./look-up.js');
module.exports = async ({ page, args }) => {
  await page.goto(dictionary.portal + '/was-lost?id=' + args.item.id);
  return (await page.innerText('body')) === 'true' ? { found: false } : lookUp({ page, args });
};`;

export function nightlyClaimsIn(lanes) {
  const { files } = example('nightly-claims');
  const definition = files['workflow.yaml']
    .replace('id: nightly-claims', `id: claims-in-${lanes}`)
    .replace('type: batch', `$&\n    concurrency: ${lanes}`);
  const scripts = {
    'shared/check_claim/check.js': check,
    'shared/check_claim/look-up.js': files['shared/check_claim/check.js'],
  };
  return { files: { ...files, ...scripts, 'workflow.yaml': definition } };
}

function killABrowser(random) {
  const browsers = descendantsOf(process.pid).filter(
    ({ command }) => command.includes('--remote-debugging-pipe') && !command.includes('--type='),
  );
  if (browsers.length > 0) signal(browsers[random(browsers.length)].pid, 'SIGKILL');
  return browsers.length > 0;
}

/** `kill(random)` kills a process that runs steps, for `kills` claims in a hundred. */
export async function startSite({ sendText, kill, kills }) {
  const portal = await startPortal({ delayMs: 20, sendText });
  const gateway = await startGateway(portal, {
    seed,
    shares: { process: kills, ...shares },
    kill: (victim, random) => (victim === 'process' ? kill : killABrowser)(random),
  });
  return { portal, gateway, close: () => Promise.all([portal.close(), gateway.close()]) };
}

/** `start(csv)` gives the store of a new run, and `resume(store)` continues it. Each resolves when the run has stopped. */
export async function fileUnderFaults(name, { portal, gateway, close }, { stores, start, resume }) {
  onTestFinished(close);
  const startedAt = Date.now();
  let stops = 0;
  async function complete(csv) {
    const store = await start(csv);
    for (let run; (run = await report(store)).status !== 'completed'; await resume(store)) {
      expect(portal.account.isLocked).toBe(false);
      if (run.status !== 'running') {
        expect(run.reason, run.error?.message).toBe('batch_stopped');
        expect(++stops, run.error.message).toBeLessThan(rows / 5);
      }
      await expect.poll(gateway.isUp).toBe(true);
    }
    await gateway.calmDown();
    const run = await report(store);
    const results = resultsIn(await run.download('results.csv'));
    checkResults(results, portal.received);
    for (const [status, count] of Object.entries(run.items))
      expect(results.filter((row) => status === 'total' || row.status === status)).toHaveLength(count);
    expect(gateway.repeats).toEqual([]);
    return { ...run, results };
  }

  const csv = claimsCsv(rows);
  const first = await complete(csv);
  const seconds = Math.round((Date.now() - startedAt) / 1000);
  const held = new Map(portal.received.map(({ id, status }) => [id, status]));
  const unknown = [...first.results.entries()].filter(([, { status }]) => status === 'unknown');
  const lost = unknown.filter(([, { id }]) => !held.has(id));
  console.log(
    `${name}, seed ${seed}: ${JSON.stringify(gateway.seen)}; ${stops} stops; ${portal.account.signIns} sign-ins; ` +
      `${JSON.stringify(first.items)}; the portal lacks ${lost.length} of the unknown; ${seconds} s.`,
  );
  expect(first.items).toMatchObject({ total: rows, skipped: 0, pending: 0 });
  expect(first.items.done).toBeGreaterThan(rows / 2);

  // A person frees what the portal lacks, and uploads the file again without the claims that the portal has refused.
  for (const [index, { id }] of lost) {
    await settleItem(stores, first.store, index, 'free');
    gateway.free(id);
  }
  const lines = csv.split('\n').filter((line) => held.get(line.split(',')[0]) !== 'rejected');
  const second = await complete(lines.join('\n'));
  console.log(`${name}, uploaded again: ${JSON.stringify(second.items)}; the portal has ${portal.received.length}.`);
  expect(second).toMatchObject({ ok: true, items: { skipped: first.items.done } });
  expect([portal.received.length, portal.account.isLocked]).toEqual([rows, false]);
  expect(Object.keys(gateway.seen).filter((fault) => gateway.seen[fault] === 0)).toEqual([]);
}
