// A workflow of 10 nodes and 300 browser actions, beside the same actions in plain Playwright. Each side is a process
// of its own, and the site times it from the request for the first page to that for the last.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { listen } from '../sites/server.ts';
import { writeFiles } from '../support/folders.ts';
import { inARow, taking, workflowFiles } from '../support/workflows.ts';
import { plainLaunchOptions, runNode } from './processes.ts';
import { compare, scratchFolder } from './report.ts';

const [nodeCount, password] = [10, 'twelve chars'];

const form = `<!doctype html><label>Name <input id="name"></label><label>Secret <input id="secret" type="password"></label>
  <select><option>a<option>b</select><input id="agree" type="checkbox">
  <button onclick="document.querySelector('output').value++">Add</button><output>0</output>`;

/** 30 actions: a navigation, four passes of seven, and a last read. */
async function thirtyActions({ page, args }) {
  await page.goto(`${args.site}/form`);
  for (let pass = 0; pass < 4; pass++) {
    await page.getByLabel('Name').fill(`Claim ${pass}`);
    await page.fill('#secret', '##PASSWORD##');
    await page.selectOption('select', pass % 2 ? 'a' : 'b');
    await page.setChecked('#agree', pass % 2 === 0);
    await page.getByRole('button', { name: 'Add' }).click();
    await page.inputValue('#name');
    await page.evaluate(() => document.title);
  }
  const total = (args.total ?? 0) + Number(await page.innerText('output'));
  if (total === 40) await page.goto(`${args.site}/last`);
  return { total };
}

const visits = [];
const site = await listen((request, response) => {
  if (['/form', '/last'].includes(request.path)) visits.push(performance.now());
  response.setHeader('content-type', 'text/html').end(form);
});

const folder = scratchFolder();
const node = { run: thirtyActions, inputs: taking('site', 'total') };
const nodes = inARow(Object.fromEntries(Array.from({ length: nodeCount }, (_, index) => [`n${index}`, node])));
writeFiles(`${folder}/actions`, workflowFiles({ nodes }));
fs.writeFileSync(
  `${folder}/plain.cjs`,
  `(async () => {
    const { chromium } = require(${JSON.stringify(path.resolve('node_modules/playwright-core'))});
    const page = await (await chromium.launch(${JSON.stringify(await plainLaunchOptions())})).newPage();
    const args = { site: ${JSON.stringify(site.url)} };
    const run = ${String(thirtyActions).replace('##PASSWORD##', password)};
    for (let node = 0; node < ${nodeCount}; node++) Object.assign(args, await run({ page, args }));
    process.exit();
  })();`,
);

const msOf = (args) => async () => {
  await runNode(args, { STEPWRIGHT_HOME: `${folder}/home`, STEPWRIGHT_CREDENTIAL_PASSWORD: password });
  const times = visits.splice(0);
  assert.equal(times.length, nodeCount + 1);
  return times.at(-1) - times[0];
};
const sides = {
  stepwright: msOf([
    'dist/cli.js',
    'run',
    `${folder}/actions`,
    '--input',
    `site=${site.url}`,
    '--allow-host',
    site.host,
  ]),
  plain: msOf([`${folder}/plain.cjs`]),
};
await compare('300 browser actions in 10 nodes, timed by the site', 'Plain Playwright', sides, {
  atMost: 1.05,
  rounds: [15, 101],
});
await site.close();
