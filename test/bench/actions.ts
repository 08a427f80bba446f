// A workflow of 10 nodes and 300 browser actions, beside the same actions in plain Playwright.
// Both sides are timed from before the browser's launch to after its end, in this one process.
import assert from 'node:assert/strict';
import { launchChromium } from '../../shared/browser/providers/launch.ts';
import { NetworkPolicy } from '../../shared/network/policy.ts';
import { serverObject } from '../../shared/playwright/host/server.ts';
import { readRecord } from '../../shared/runs/lifecycle/record.ts';
import { listen } from '../sites/server.ts';
import { inARow, taking } from '../support/workflows.ts';
import { newHome, run } from './local.ts';
import { inTurns, report, timed } from './report.ts';

const nodeCount = 10;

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
using home = await newHome({ STEPWRIGHT_CREDENTIAL_PASSWORD: 'twelve chars' });
const services = { ...home, policy: new NetworkPolicy([site.host]) };

async function plain() {
  const browser = await launchChromium(home.browser, home.folder);
  const page = await browser.newPage();
  let total = 0;
  for (let index = 0; index < nodeCount; index++)
    ({ total } = await thirtyActions({ page, args: { site: site.url, total } }));
  // The engine kills its browser, which is quicker than closing it.
  await serverObject(browser).options.browserProcess.kill();
  return total;
}

async function stepwright() {
  const node = { run: thirtyActions, inputs: taking('site', 'total') };
  const nodes = inARow(Object.fromEntries(Array.from({ length: nodeCount }, (_, index) => [`n${index}`, node])));
  return (await readRecord(await run(services, { nodes }, { site: site.url }))).variables.total;
}

const msOf = (side) => () => timed(async () => assert.equal(await side(), nodeCount * 4));
const { ratios } = await inTurns(9, { plain: msOf(plain), stepwright: msOf(stepwright) });
await site.close();
report('10 nodes, 300 browser actions', 'Plain Playwright on the same browser', ratios('stepwright', 'plain'), {
  atMost: 1.1,
});
