// What `evidence: steps` adds to a browser step. Each step loads a page that shows a credential, which must be covered.
import assert from 'node:assert/strict';
import { NetworkPolicy } from '../../shared/network/policy.ts';
import { listen } from '../sites/server.ts';
import { inARow } from '../support/workflows.ts';
import { newHome, run } from './local.ts';
import { inTurns, report, timed } from './report.ts';

const stepCount = 10;

const pageWith = (rows) => `<!doctype html><h1>Claims</h1><label>User <input id="user"></label>
  <label>Password <input id="password" type="password"></label>
  <button onclick="fetch('/save', { method: 'POST' })">Save</button>
  <table>${Array.from({ length: rows }, (_, row) => `<tr><td><a href="/${row}">Claim ${row}</a><td>Filed<td>${row * 7}.50`).join('')}</table>`;

async function signIn({ page }) {
  await page.goto(dictionary.address);
  await page.fill('#user', '##USERNAME##');
  await page.fill('#password', '##PASSWORD##');
  await page.click('button');
}

const site = await listen(({ url }, response) =>
  response.setHeader('content-type', 'text/html').end(pageWith(Number(url.searchParams.get('rows')))),
);
using home = await newHome({
  STEPWRIGHT_CREDENTIAL_USERNAME: 'demo-clinic',
  STEPWRIGHT_CREDENTIAL_PASSWORD: 'twelve chars',
});
const services = { ...home, policy: new NetworkPolicy([site.host]) };
const nodes = inARow(Object.fromEntries(Array.from({ length: stepCount }, (_, n) => [`n${n}`, { run: signIn }])));

const msForAStep = (evidence, rows) => async () => {
  let store;
  const inputs = { address: `${site.url}/?rows=${rows}` };
  const ms = await timed(async () => (store = await run(services, { evidence, nodes }, inputs)));
  const pictured = (await Array.fromAsync(store.evidence.list())).filter(({ picture }) => picture);
  assert.equal(pictured.length, evidence === 'steps' ? stepCount : 0);
  return ms / stepCount;
};

for (const [rows, target] of [
  [25, { atMost: 100 }],
  [500, {}],
]) {
  const sides = { failures: msForAStep('failures', rows), steps: msForAStep('steps', rows) };
  const { differences } = await inTurns(6, sides);
  const work = `The ms that evidence: steps adds to a step, on a page of ${rows} rows`;
  report(work, 'evidence: failures', differences('steps', 'failures'), { ...target, digits: 0 });
}
await site.close();
