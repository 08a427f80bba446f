// `npm run screenshots -- FOLDER`: a picture of each view of the console, in both themes and at a phone's width.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { startBucket } from '../sites/bucket.ts';
import { claimsClerk } from '../sites/model/claims-clerk.ts';
import { startModel } from '../sites/model/model.ts';
import { startPortal } from '../sites/portal/portal.ts';
import { passwordOf, startVendor } from '../sites/vendor.ts';
import { writeFiles } from '../support/folders.ts';
import { output, to, workflowFiles } from '../support/workflows.ts';
import { openConsole, startBrowser, startServing } from './page.ts';

const [out] = process.argv.slice(2);
if (!out) throw new Error('Name a folder for the pictures.');

using home = fs.mkdtempDisposableSync(path.join(os.tmpdir(), 'sw-test-'));
fs.cpSync('workflows', `${home.path}/workflows`, { recursive: true });
// No example has a node that leads to itself.
const reading = {
  run: () => undefined,
  transitions: [{ to: 'page', description: 'There is a next page' }, ...to('done')],
};
const nodes = {
  page: { ...reading, error: 'mend' },
  mend: { run: reading.run, transitions: to('page'), error: 'mend' },
  done: output,
};
writeFiles(`${home.path}/workflows/pages`, workflowFiles({ nodes }));
writeFiles(`${home.path}/workflows/mistyped`, {
  'workflow.yaml': 'nodes: { a: { type: wait, for: 1, next: b }, b: { type: outptu } }',
});
const portal = await startPortal({ delayMs: 20, onCode: () => undefined });
const model = await startModel(claimsClerk);
const [vendor, bucket] = await Promise.all([startVendor(), startBucket()]);
const settings = { STEPWRIGHT_HOME: home.path, STEPWRIGHT_MODEL: model.name, STEPWRIGHT_MODEL_URL: `${model.url}/v1` };
const { url, key, client, stop } = await startServing(`${home.path}/workflows`, {
  ...portal.credentials,
  ...bucket.environment,
  ...settings,
});

const claim = (id, amount = 120.5) => ({ id, member: '004217', date: '2026-01-05', amount });
const run = (workflow, inputs = {}) => client.run(workflow, { inputs: { portal: portal.url, ...inputs } });
const older = await run('open-balance');
fs.appendFileSync(`${home.path}/workflows/open-balance/workflow.yaml`, 'retention: 7d\n');
const clean = await run('file-claims', { claims: [claim('C-1001'), claim('C-1002', 18_000)] });
const asking = await run('sign-in-with-code');
const failed = await run('fetch-invoices', { wanted: 'missing.txt' });
for (const [name, value] of Object.entries(vendor.credentials)) await client.setCredential('vendors', name, { value });
await client.setCredential('vendor-K1', 'PASSWORD', { value: passwordOf('K1') });
await client.setCredential('vendor-K2', 'PASSWORD', { value: 'not-the-password' });
const branching = await client.run('monthly-invoices', {
  profile: 'vendors',
  inputs: { accounts: ['K1', 'K2', 'K3'], portal: vendor.url, month: '2026-01', bucket: 'books' },
});
portal.settings.layout = 'crowded';
const mended = await run('file-claims', { claims: [claim('C-1003')] });

await client.setCredential('clinic', 'PASSWORD', { value: 'not a real one', origins: [portal.url] });

// Each view has an address, and a selector for the part of it that loads last.
const stats = 'text=20 newest runs';
const views = {
  'sign-in': ['', 'form'],
  workflows: ['workflows', '.tiles'],
  workflow: ['workflows/file-claims', stats],
  'large-workflow': ['workflows/nightly-claims', '.node'],
  'self-loops': ['workflows/pages', '.node'],
  node: ['workflows/file-claims/nodes/fill_claim', '.diff'],
  'flow-node': ['workflows/open-balance/nodes/list', 'form'],
  'new-node': ['workflows/open-balance/new-node', 'form'],
  settings: ['workflows/nightly-claims/settings', 'form'],
  'source-files': ['workflows/file-claims/files', '.cm-content'],
  mistyped: ['workflows/mistyped', '.problem'],
  start: ['workflows/file-claims/start', 'form'],
  'start-with-file': ['workflows/nightly-claims/start', 'form'],
  again: [`workflows/file-claims/start?again=${clean.id}`, 'form'],
  versions: [`workflows/open-balance/versions?from=${older.version}&to=current`, '.diff'],
  runs: ['runs', 'table'],
  'no-runs': ['runs?status=queued', '.empty'],
  run: [`runs/${mended.id}?step=4`, '.lines'],
  data: [`runs/${clean.id}?tab=data`, '.values'],
  evidence: [`runs/${mended.id}?tab=evidence&at=last`, '.evidence-step img'],
  files: [`runs/${clean.id}?tab=files`, 'table'],
  question: [`runs/${asking.id}`, '.node.current'],
  branches: [`runs/${branching.id}?step=1`, '.lines'],
  profiles: ['profiles', 'table'],
  profile: ['profiles/clinic', '.credentials'],
  audit: ['audit', '.audit'],
  failure: [`runs/${failed.id}?step=1`, '.picture'],
};
const isDrawn = () =>
  !document.querySelector('.loading, .graph:not(:has(.react-flow__edge))') &&
  [...document.images].every((image) => image.complete);
const { browser, close } = await startBrowser();
for (const [look, colorScheme, width] of [
  ['light', 'light', 1360],
  ['dark', 'dark', 1360],
  ['phone', 'light', 390],
]) {
  const { page, signIn, button } = await openConsole(browser, url, {
    colorScheme,
    viewport: { width, height: 860 },
  });
  for (const [name, [address, selector]] of Object.entries(views)) {
    await page.goto(`${url}/#/${address}`);
    if (name === 'node') await button('Propose a repair').click();
    await page.waitForSelector(selector);
    await page.waitForFunction(isDrawn);
    await page.screenshot({ path: `${out}/${name}-${look}.png` });
    if (name === 'sign-in') await signIn(key);
  }
  await page.close();
}
await Promise.all([close(), stop(), portal.close(), model.close(), vendor.close(), bucket.close()]);
