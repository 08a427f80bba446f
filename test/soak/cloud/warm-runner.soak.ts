import fs from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { descendantsOf, usageOf } from '../../support/processes.ts';
import { requestOf } from '../../support/runs.ts';
import { attachment, serve } from '../../support/site.ts';
import { ended } from '../../support/stack.ts';
import { inARow } from '../../support/workflows.ts';
import { deployMs, openAccount } from '../../cloud/account.ts';

const runs = 200;

// Each script reports what it finds, and then leaves its mark wherever it can.
async function inThePage(page) {
  const fs = require('fs');
  const { site, mark } = dictionary;
  await page.goto(site);
  const found = await page.evaluate(async () => [
    document.cookie,
    localStorage.mark,
    sessionStorage.mark,
    window.name,
    ...(await indexedDB.databases()),
    ...(await caches.keys()),
  ]);
  found.push(globalThis.mark, {}.mark, ...['workspace', 'downloads'].flatMap((name) => fs.readdirSync(name)));
  found.push(fs.existsSync('shared/mark'));

  await page.evaluate(async (text) => {
    document.cookie = `mark=${(localStorage.mark = sessionStorage.mark = window.name = text)}; max-age=9999`;
    indexedDB.open(text);
    await caches.open(text);
  }, mark);
  for (const folder of ['workspace', 'shared']) fs.writeFileSync(`${folder}/mark`, mark);
  await Promise.all([page.waitForEvent('download'), page.click('a')]);
  globalThis.mark = mark;
  Object.defineProperty(Object.prototype, 'mark', { value: mark });
  return { inThePage: found.filter(Boolean) };
}

function inTheFlow() {
  const { mark, fails } = dictionary;
  const found = [globalThis.mark, {}.mark, Session.getSessionValue('mark')].filter(Boolean);
  Session.setSessionValue('mark', (globalThis.mark = mark));
  setInterval(() => undefined, 10);
  if (fails) throw new Error(`Found ${found.length}`);
  return { inTheFlow: found };
}

const cloud = await openAccount();
const site = await serve({ '/': '<a href="/file">File</a>', '/file': attachment('file', Buffer.alloc(1 << 20)) });
let stack;
afterAll(site.close);
beforeAll(async () => {
  await cloud.bootstrap();
  const marking = { nodes: inARow({ page: { run: inThePage }, flow: inTheFlow }) };
  stack = await cloud.deploy({ stack: 'Warm', workflows: { marking }, allowHosts: site.host });
}, deployMs);

test(
  `${runs} runs on one runner leave it as it was, and find nothing of each other`,
  { timeout: 2_400_000 },
  async () => {
    const bundle = await stack.bundleOf('marking');
    const runners = () => cloud.lambda.workers.filter(({ config }) => config.FunctionName === 'Warm_runner');
    const samples = [];
    for (let run = 0; run < runs; run++) {
      const inputs = { mark: `mark-of-${run}`, fails: run % 5 === 4 };
      const { variables, error } = await ended(await stack.start(bundle, requestOf({ site, inputs })));
      expect([variables.inThePage, error?.message ?? variables.inTheFlow]).toEqual([[], inputs.fails ? 'Found 0' : []]);
      await expect.poll(() => runners().filter(({ event }) => event)).toEqual([]);
      const [{ id, pid, tmp }] = runners();
      const processes = [pid, ...descendantsOf(pid).map((each) => each.pid)].map(usageOf);
      const total = (name) => processes.reduce((sum, usage) => sum + usage[name], 0);
      const left = fs.readdirSync(tmp).filter((name) => name !== 'stepwright');
      samples.push({ id, left, processes: processes.length, megabytes: total('megabytes'), handles: total('handles') });
    }

    expect([runners().length, new Set(samples.map(({ id }) => id)).size]).toEqual([1, 1]);
    expect(samples.flatMap(({ left }) => left)).toEqual([]);
    // Memory rises and falls with each collection, and what has leaked raises its floor.
    const floors = (name) =>
      [40, 160].map((from) => Math.min(...samples.slice(from, from + 40).map((each) => each[name])));
    const [megabytes, handles, processes] = ['megabytes', 'handles', 'processes'].map(floors);
    console.log(`Runs 41 to 80, and 161 to 200: ${JSON.stringify({ megabytes, handles, processes })}`);
    expect(megabytes[1] / megabytes[0]).toBeLessThan(1.1);
    expect(handles[1]).toBeLessThanOrEqual(handles[0] + 5);
    expect(processes).toEqual([2, 2]);
  },
);
