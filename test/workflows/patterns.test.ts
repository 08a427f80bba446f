// The five kinds of script that are written for Asteroid's runtime, in its style.
import { createRequire } from 'node:module';
import { buildSync } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { pdf } from '../sites/portal/pages.ts';
import { account, startPortal } from '../sites/portal/portal.ts';
import { runWorkflow } from '../support/engine.ts';
import { site, onAnAllowedPort } from '../support/site.ts';
import { output, pathOf, to } from '../support/workflows.ts';

const opening = (path) => ({
  run: `module.exports = (page) => page.goto(dictionary.site + '${path}').then(() => {});`,
  transitions: to('main'),
});
const named = (...names) =>
  Object.fromEntries(names.map((name, index) => [`end${index}`, { ...output, name, outcome: name }]));

test.each([
  [account.password, 'Claims Home'],
  ['wrong', 'Access Denied'],
])('signing in, and routing by what the portal shows: %s', async (password, outcome) => {
  const portal = await onAnAllowedPort((port) => startPortal({ port, delayMs: 0 }));
  onTestFinished(portal.close);
  const run = `const asteroid = require('asteroid');
    module.exports = async ({ page }) => {
      await page.fill('#username', '##USERNAME##');
      await page.fill('#password', '##PASSWORD##');
      await page.click('form button');
      await page.waitForSelector('#sign-in-error, #dashboard');
      const denied = await page.locator('#sign-in-error').isVisible();
      return asteroid.handoff({ to: denied ? 'access_denied' : 'claims_home', summary: denied ? 'Turned away.' : 'In.' });
    };`;
  const nodes = {
    open: opening('/'),
    main: { run, transitions: to('end0', 'end1') },
    ...named('Claims Home', 'Access Denied'),
  };
  const record = await runWorkflow(
    { nodes },
    { site: portal, credentials: { USERNAME: account.username, PASSWORD: password } },
  );
  expect(record.outcome).toBe(outcome);
});

test('filling a form from args', async () => {
  const portal = await site({
    '/': '<form action="/save"><input id="who" name="who"><input id="born" name="born"><button id="save">Save</button></form>',
  });
  const run = `/**
     * @param {object} args
     * @param {string} args.member - Whose record to change.
     */
    module.exports = async ({ page, args }) => {
      await page.fill('#who', args.member);
      await page.fill('#born', args.born);
      await page.click('#save');
      return { stored: true };
    };`;
  const properties = { member: { type: 'string' }, born: { type: 'string', 'x-source': { from: 'workflow_input' } } };
  const main = {
    run,
    inputs: { type: 'object', properties, additionalProperties: false, required: ['member', 'born'] },
  };
  const record = await runWorkflow(
    { nodes: { open: opening('/'), main } },
    { site: portal, inputs: { member: "O'Neil & Zoë", born: '1990-02-03' } },
  );
  expect(record.variables.stored).toBe(true);
  expect([...portal.hits('/save')[0].url.searchParams.values()]).toEqual(["O'Neil & Zoë", '1990-02-03']);
});

test('a self-loop with its memory in workspace/', async () => {
  const portal = await site();
  const run = `const fs = require('node:fs');
    const asteroid = require('asteroid');
    const MEMORY = '/home/agent/workspace/sent.json';
    module.exports = async ({ page, args }) => {
      const sent = fs.existsSync(MEMORY) ? JSON.parse(fs.readFileSync(MEMORY, 'utf-8')) : [];
      const [id] = JSON.parse(args.ids).filter((candidate) => !sent.includes(candidate));
      if (!id) return asteroid.handoff({ to: 'all_sent', summary: 'Nothing is left.' });
      await page.goto(args.site + '/' + id);
      fs.writeFileSync(MEMORY, JSON.stringify([...sent, id]));
      return asteroid.handoff({ to: 'main', summary: 'Sent ' + id });
    };`;
  const inputs = { type: 'object', properties: { ids: { type: 'string' }, site: { type: 'string' } } };
  const record = await runWorkflow(
    { nodes: { main: { run, inputs, transitions: to('main', 'end0') }, ...named('All Sent') } },
    { site: portal, inputs: { ids: ['a', 'b', 'c'] } },
  );
  expect([pathOf(record), portal.requests.map(({ path }) => path)]).toEqual([
    ['main', 'main', 'main', 'main', 'end0'],
    ['/a', '/b', '/c'],
  ]);
});

test.each([
  [42.5, 'Confirmed', 1],
  [43, 'Look Again', 0],
])('checking an upload of %d before a submit', async (sum, outcome, submits) => {
  const portal = await site({
    '/': '<p id="sum"> 42.5 </p><form method="post" action="/confirm"><button>OK</button></form>',
  });
  const run = `const fs = require('node:fs');
    const asteroid = require('asteroid');
    module.exports = async ({ page }) => {
      const { sum } = JSON.parse(fs.readFileSync('/home/agent/uploads/agreed.json', 'utf-8'));
      if ((await page.locator('#sum').innerText()).trim() !== String(sum)) return asteroid.handoff({ to: 'look_again', summary: 'It differs.' });
      await page.click('button');
      return asteroid.handoff({ to: 'confirmed', summary: 'It agrees.' });
    };`;
  const nodes = {
    open: opening('/'),
    main: { run, transitions: to('end0', 'end1') },
    ...named('Confirmed', 'Look Again'),
  };
  const record = await runWorkflow({ nodes }, { site: portal, uploads: { 'agreed.json': JSON.stringify({ sum }) } });
  expect([record.outcome, portal.hits('/confirm').length]).toEqual([outcome, submits]);
});

test('reading a PDF in the page with pdfjs-dist from shared/', async () => {
  const resolveDir = createRequire(import.meta.url)
    .resolve('pdfjs-dist')
    .replace(/[^/]+$/, '');
  // The package ships modules only. Scripts written for Asteroid load a plain script that is made of them.
  const stdin = { contents: "import './pdf.worker.mjs'; import './pdf.mjs';", resolveDir };
  const [{ text }] = buildSync({ stdin, bundle: true, minify: true, write: false, logLevel: 'silent' }).outputFiles;

  const document = await pdf('Remittance advice', 'Paid 1,204.50 to Zoë');
  const portal = await site({
    '/': '<embed type="application/pdf" src="/advice.pdf">',
    '/advice.pdf': (_request, response) => response.setHeader('content-type', 'application/pdf').end(document),
  });
  const run = `const fs = require('node:fs');
    module.exports = async ({ page }) => {
      await page.addScriptTag({ content: fs.readFileSync('/home/agent/shared/main/pdf.min.js', 'utf-8') });
      const lines = await page.evaluate(async () => {
        const file = await window.pdfjsLib.getDocument(document.querySelector('embed').src).promise;
        const { items } = await (await file.getPage(file.numPages)).getTextContent();
        return items.map(({ str }) => str).filter(Boolean);
      });
      return { lines };
    };`;
  const record = await runWorkflow(
    { nodes: { open: opening('/'), main: { run } }, files: { 'shared/main/pdf.min.js': text } },
    { site: portal },
  );
  expect([record.error, record.variables.lines]).toEqual([null, ['Remittance advice', 'Paid 1,204.50 to Zoë']]);
});
