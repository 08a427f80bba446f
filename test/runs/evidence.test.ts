import { buffer } from 'node:stream/consumers';
import { expect, test, vi } from 'vitest';
import { StepEvidence } from '../../shared/contract/evidence.ts';
import { limits } from '../../shared/core/limits.ts';
import { retryRequest } from '../../shared/runs/items/retry.ts';
import { deleteRun } from '../../shared/runs/lifecycle/delete.ts';
import { loadVersion } from '../../shared/storage/versions.ts';
import { click, fill, take } from '../sites/model/model.ts';
import { prepare, runWorkflow } from '../support/engine.ts';
import { runWithModel } from '../support/model.ts';
import { testRuntime } from '../support/runtime.ts';
import { redirect, site } from '../support/site.ts';
import { inARow, output, to } from '../support/workflows.ts';
import { claims, desk, filing, inABrowser } from './desk.ts';

async function evidenceOf({ store }, query = {}) {
  return (await Array.fromAsync(store.evidence.list(query))).map((step) => StepEvidence.parse(step));
}

const fileOf = async ({ store }, name) => buffer(await store.evidence.openFile(name));
const isJpeg = (bytes) => bytes.toString('hex', 0, 3) === 'ffd8ff';
const show = { run: ({ page }) => page.setContent('<h1>Hello</h1>') };
const fail = { run: ({ page }) => page.setContent('<h1>Sorry</h1>').then(() => JSON.parse('')) };
const warningsOf = ({ events }) => events.filter(({ type }) => type === 'browser.warning').map(({ text }) => text);
const password = 'tr0ub4dor&3-horse';

test('each browser step leaves its picture, address, actions and requests, until the run is deleted', async () => {
  const portal = await site({
    '/': '<form method=post action=/in><label>Password <input name=p type=password></label><button>Go</button></form>',
    '/in': redirect(`/home?key=${encodeURIComponent(password)}`, 303),
    '/api': (_request, response) => void response.writeHead(422).end(),
  });
  const runtime = await testRuntime({ allow: [portal.host] });
  const signIn = async ({ page }) => {
    await page.goto(dictionary.site);
    await page.getByLabel('Password').fill('##PASSWORD##');
    await page.getByRole('button', { name: 'Go' }).click();
    await page.waitForURL(/home/);
  };
  const send = async ({ page }) => {
    await page.request.put(`${dictionary.site}/api`);
    await require('system/http').post(`${dictionary.site}/other`, '');
    await page.click('#missing', { timeout: 50 });
  };
  const nodes = inARow({
    sign_in: { run: signIn },
    count: { type: 'assign', set: {} },
    send: { run: send, onScriptFailure: 'error', error: 'done' },
    done: output,
  });
  const profile = await runtime.profile({ PASSWORD: password });
  const run = await runtime.run({ evidence: 'steps', profile, nodes }, { site: portal });

  const steps = await evidenceOf(run);
  expect(run.status).toBe('completed');
  expect(steps).toMatchObject([
    {
      node: 'sign_in',
      url: `${portal.url}/home?key=##PASSWORD##`,
      error: null,
      trace: null,
      actions: [
        { by: 'script', action: 'goto', value: portal.url, end: 'done' },
        { action: 'fill', target: "getByLabel('Password')", value: '##PASSWORD##' },
        { action: 'click', target: "getByRole('button', { name: 'Go' })" },
      ],
      requests: [{ method: 'POST', url: `${portal.url}/in`, status: 303 }],
    },
    {
      node: 'send',
      step: 2,
      error: expect.stringContaining('Timeout'),
      actions: [{ action: 'fetch' }, { action: 'click', target: "locator('#missing')", end: 'failed' }],
      requests: [
        { method: 'PUT', url: `${portal.url}/api`, status: 422 },
        { method: 'POST', url: `${portal.url}/other`, status: 200 },
      ],
    },
  ]);
  for (const { picture } of steps) expect(isJpeg(await fileOf(run, picture))).toBe(true);
  expect(run.files.map(({ path }) => path).sort()).toEqual(['failures/3-send.png', 'failures/3-send.txt']);

  await deleteRun({ ...runtime.stores, leaseWaitMs: 60_000 }, run.store);
  expect([await evidenceOf(run), await run.store.evidence.findFile(steps[0].picture)]).toEqual([[], undefined]);
});

test('a picture is the same whatever credential the page shows, whole or cut short', async () => {
  const showing = (text, attributes = '') => ({
    run: `module.exports = async ({ page }) => {
      await page.setContent('<input ${attributes} style="width: 600px">');
      await page.locator('input').fill('${text}');
      await page.locator('input').blur();
    };`,
  });
  const texts = ['##A##', '##B##'];
  const cases = [
    ...texts.map((text) => showing(text)),
    ...texts.map((text) => showing(text, 'maxlength=12')),
    ...['plain', 'other'].map((text) => showing(text)),
  ];
  const run = await runWorkflow(
    { evidence: 'steps', nodes: inARow(Object.fromEntries(cases.map((node, index) => [`n${index}`, node]))) },
    { credentials: { A: password, B: 'an0ther-s3cret-value' } },
  );
  const pictures = await Promise.all((await evidenceOf(run)).map(({ picture }) => fileOf(run, picture)));
  expect(pictures.map((picture) => pictures.findIndex((other) => other.equals(picture)))).toEqual([0, 0, 0, 0, 4, 5]);
});

test('a credential that moves from under its cover gets no picture, and the step stands', async () => {
  const moving = async ({ page }) => {
    await page.setContent(`<style>@keyframes away { to { margin-left: 900000px } }</style>
      <input style="animation: away 900s linear">`);
    await page.locator('input').evaluate((field, value) => (field.value = value), '##A##');
  };
  const run = await runWorkflow(
    { evidence: 'steps', nodes: { moving: { run: moving } } },
    { credentials: { A: password } },
  );
  expect([run.ok, await evidenceOf(run)]).toMatchObject([true, [{ picture: null, whyNoPicture: expect.any(String) }]]);
});

test("a step that the model finished lists the script's actions and then the model's", async () => {
  const portal = await site({ '/': '<form method=post action=/save><input aria-label=Name><button>Save</button>' });
  const broken = ({ page }) => page.goto(dictionary.site).then(() => page.click('#old', { timeout: 50 }));
  const run = await runWithModel(
    [[fill('Name', 'Ada'), click('button "Save"')], take('done')],
    {
      evidence: 'steps',
      nodes: { save: { run: broken, instructions: 'Save Ada.', transitions: to('done') }, done: output },
    },
    { site: portal },
  );
  const [{ actions, ...step }] = await evidenceOf(run);
  expect(step).toMatchObject({ fellBack: true, picture: expect.any(String), requests: [{ status: 200 }] });
  expect(actions.map(({ by, action, end }) => `${by} ${action} ${end}`)).toEqual([
    'script goto done',
    'script click failed',
    'model fill done',
    'model click done',
  ]);
});

test('a reply that comes after its step is added to that step', async () => {
  const nextStep = Promise.withResolvers();
  const portal = await site({
    '/slow': (_request, response) => nextStep.promise.then(() => void response.writeHead(201).end()),
    '/next': () => (nextStep.resolve(), ''),
  });
  const send = async ({ page }) => {
    await page.goto(dictionary.site);
    await page.evaluate(() => void (window.reply = fetch('/slow', { method: 'POST' })));
  };
  const wait = ({ page }) => page.evaluate(() => fetch('/next').then(() => window.reply.then(() => undefined)));
  const nodes = inARow({ send: { run: send, idempotent: true }, wait: { run: wait } });
  const run = await runWorkflow({ evidence: 'steps', nodes }, { site: portal });
  expect(await evidenceOf(run)).toMatchObject([{ requests: [{ status: 201 }] }, { requests: [] }]);
});

test("a run's level overrides its workflow's, in a batch's lanes too, and each item's steps can be listed", async () => {
  const portal = await desk({ c: ['refuse'] });
  const runtime = await testRuntime({ allow: [portal.host] });
  const run = await runtime.run(filing({ concurrency: 2 }, inABrowser), {
    ...claims(portal, 'abc'),
    request: { evidence: 'steps' },
  });
  expect((await evidenceOf(run)).filter(({ picture }) => picture)).toHaveLength(7);
  const [filled, submitted] = await evidenceOf(run, { item: 2 });
  expect([filled, submitted]).toMatchObject([
    { node: 'fill', item: 2, branch: expect.any(Number), url: `${portal.url}/form?id=c` },
    { node: 'submit', error: 'No such member.', requests: [{ url: `${portal.url}/claims?id=c`, status: 200 }] },
  ]);
  expect(await evidenceOf(run, { item: 2, newestFirst: true, from: filled.id })).toEqual([filled]);

  const off = await runtime.run({ evidence: 'steps', nodes: { show } }, { request: { evidence: 'failures' } });
  expect(await evidenceOf(off)).toEqual([]);
});

test('past the cap only failed steps are pictured, and a resume and a retry keep the level', async () => {
  const runtime = await testRuntime();
  const rows = { type: 'batch', items: [1], flow: 'show', attempts: 1, next: 'stop' };
  const path = inARow({ show: { ...show, idempotent: true }, fail: { ...fail, idempotent: true } });
  const nodes = { rows, ...path, stop: { exec: () => JSON.parse('') } };
  const first = await runtime.run({ captureFailures: false, nodes }, { request: { evidence: 'steps' } });
  await first.store.evidence.reserve('pictures', limits.evidenceBytes.pictures);
  const run = await runtime.resume(first.store, { from: 'rows' });

  expect((await evidenceOf(run)).map(({ node, picture, whyNoPicture }) => [node, !!picture, whyNoPicture])).toEqual([
    ['show', true, null],
    ['fail', true, null],
    ['show', false, expect.stringContaining('cap')],
    ['fail', true, null],
  ]);
  expect(warningsOf(run)).toEqual([expect.stringContaining('only failed steps')]);
  const bundle = await loadVersion(runtime.stores.storage.blobs, run.version);
  expect((await retryRequest(runtime.stores, await runtime.cipher(), run.store, bundle)).evidence).toBe('steps');
});

test('full adds a trace, which is no download', async () => {
  const run = await runWorkflow({ evidence: 'full', nodes: inARow({ show, again: show }) });
  const [first, second] = await evidenceOf(run);
  expect([run.files, second.trace, warningsOf(run)]).toEqual([[], first.trace, []]);
  expect((await fileOf(run, first.trace)).toString('latin1')).toMatch(/^PK[^]*trace\.trace/);
});

test('a store that refuses evidence fails no step', async () => {
  const { store, go } = await prepare({ evidence: 'steps', nodes: inARow({ show, again: show }) });
  vi.spyOn(store.evidence, 'add').mockRejectedValue(new Error('The disk is full.'));
  const run = await go();
  expect([run.ok, run.steps.length, warningsOf(run)]).toEqual([true, 2, [expect.stringContaining('disk is full')]]);
});
