// `npm run bench`: a workflow of 10 nodes and 300 browser actions, beside the same actions in plain Playwright.
// Both sides are timed from before the browser's launch to after its end, in turns, in this one process.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import { drive } from '../../cli/local/drive.ts';
import { openHome } from '../../cli/local/home.ts';
import { launchChromium } from '../../shared/browser/launch.ts';
import { NetworkPolicy } from '../../shared/network/policy.ts';
import { serverObject } from '../../shared/playwright/host/server.ts';
import { readRecord } from '../../shared/runs/record.ts';
import { createRun } from '../../shared/runs/start.ts';
import { readStoredWorkflow } from '../../shared/workflow/read-workflow.ts';
import { listen } from '../sites/server.ts';
import { bundleOf, taking, workflowFiles } from '../support/workflows.ts';
import { reportRatios } from './report.ts';

const [nodeCount, rounds, target] = [10, 7, 1.25];

const form = `<!doctype html><label>Name <input id="name"></label><label>Secret <input id="secret" type="password"></label>
  <select><option>a<option>b</select><input id="agree" type="checkbox">
  <button onclick="document.querySelector('output').value++">Add</button><output>0</output>`;

/** 30 actions: a navigation, four passes of seven, and a last read. */
async function thirtyActions({ page, args }) {
  await page.goto(args.site);
  for (let pass = 0; pass < 4; pass++) {
    await page.getByLabel('Name').fill(`Claim ${pass}`);
    await page.fill('#secret', '##PASSWORD##');
    await page.selectOption('select', pass % 2 ? 'a' : 'b');
    await page.setChecked('#agree', pass % 2 === 0);
    await page.getByRole('button', { name: 'Add' }).click();
    await page.inputValue('#name');
    await page.evaluate(() => document.title);
  }
  return { total: (args.total ?? 0) + Number(await page.innerText('output')) };
}

const site = await listen((_request, response) => response.setHeader('content-type', 'text/html').end(form));
const folder = fs.mkdtempSync(`${os.tmpdir()}/sw-bench-`);
using home = await openHome({
  ...process.env,
  STEPWRIGHT_HOME: folder,
  STEPWRIGHT_CREDENTIAL_PASSWORD: 'twelve chars',
});
const services = { ...home, policy: new NetworkPolicy([site.host]) };

const node = (index) => ({
  run: thirtyActions,
  inputs: taking('site', 'total'),
  transitions: index + 1 < nodeCount ? [{ to: `n${index + 1}` }] : [],
});
const bundle = bundleOf(
  workflowFiles({
    nodes: Object.fromEntries(Array.from({ length: nodeCount }, (_, index) => [`n${index}`, node(index)])),
  }),
);

const sides = {
  async plain() {
    const browser = await launchChromium(home.browser, folder);
    const page = await browser.newPage();
    let total = 0;
    for (let index = 0; index < nodeCount; index++)
      ({ total } = await thirtyActions({ page, args: { site: site.url, total } }));
    // The engine kills its browser, which is quicker than closing it.
    await serverObject(browser).options.browserProcess.kill();
    return total;
  },
  async stepwright() {
    const store = await createRun(services, bundle, readStoredWorkflow(bundle), {
      inputs: { site: site.url },
      uploads: [],
      cookies: {},
    });
    await drive(services, store);
    return (await readRecord(store)).variables.total;
  },
};

const ratios = [];
for (let round = 0; round <= rounds; round++) {
  const ms = {};
  for (const side of round % 2 ? ['plain', 'stepwright'] : ['stepwright', 'plain']) {
    const startedAt = performance.now();
    assert.equal(await sides[side](), nodeCount * 4);
    ms[side] = performance.now() - startedAt;
  }
  const ratio = ms.stepwright / ms.plain;
  if (round > 0) ratios.push(ratio);
  console.log(
    `${round ? `Round ${round}` : 'Warm-up'}: plain ${ms.plain.toFixed(0)} ms, Stepwright ${ms.stepwright.toFixed(0)} ms, ${ratio.toFixed(2)} times`,
  );
}
await site.close();
process.on('exit', () => fs.rmSync(folder, { recursive: true }));

reportRatios('10 nodes, 300 actions', 'plain Playwright', ratios, target);
console.log(`${os.availableParallelism()} cores, ${os.cpus()[0].model}, Node ${process.version}`);
