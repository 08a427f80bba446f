import fs from 'node:fs';
import os from 'node:os';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { launchChromium } from '../../shared/browser/providers/launch.ts';
import { restorePage, savePage } from '../../shared/browser/session/checkpoint.ts';
import { drive } from '../../shared/runtime/local/drive.ts';
import { createRun } from '../../shared/runs/lifecycle/start.ts';
import { readStoredWorkflow } from '../../shared/workflow/parse/read-workflow.ts';
import { TestClock } from '../support/clock.ts';
import { prepare, testHome } from '../support/engine.ts';
import { requestOf } from '../support/runs.ts';
import { redirect, site } from '../support/site.ts';
import { bundleOf, inARow, workflowFiles } from '../support/workflows.ts';

const scratch = fs.mkdtempSync(`${os.tmpdir()}/checkpoint-`);
let browser;
afterAll(async () => {
  await browser?.close();
  fs.rmSync(scratch, { recursive: true, force: true });
});

async function newPage() {
  browser ??= await launchChromium((await testHome()).browser, scratch);
  const context = await browser.newContext();
  onTestFinished(() => context.close());
  return context.newPage();
}

const warnings = ({ events }) => events.filter(({ type }) => type === 'browser.warning').map(({ text }) => text);

test('a replayed page has the same text and encoding, move after move', async () => {
  const pages = [
    ['text/html; charset=Shift_JIS', '\x90\xbf\x8b\x81\x95\x5c \x84\x40'],
    ['text/html; charset=Shift_JIS', '\x90\xbf and a bad byte \xff'],
    ['text/html', '<meta charset=windows-1251>\xd1\xf7\xb8\xf2 100%41'],
    ['text/html', 'Undeclared Gr\xc3\xbc\xc3\x9fe'],
  ];
  const portal = await site({
    '/': (_request, response) => {
      const [type, bytes] = pages[portal.hits('/').length - 1];
      response.setHeader('content-type', type).end(Buffer.from(bytes, 'latin1'));
    },
  });
  const page = await newPage();
  const read = () => page.evaluate(() => [document.characterSet, document.body.textContent]);
  for (const index of pages.keys()) {
    await page.goto(`${portal.url}/?${index}`);
    const before = await read();
    for (let move = 0; move < 2; move++)
      expect([await restorePage(page, await savePage(page)), await read()]).toEqual([[], before]);
  }
  expect(portal.hits('/').length).toBe(pages.length);
});

test('a checkpoint knows of a frame that has gone on, and of a page that does not come back', async () => {
  const portal = await site({
    '/': '<iframe name="main" src="/start"></iframe><a target="main" href="/claim">Claim</a>',
    '/start': redirect('/menu'),
    '/gone': (_request, response) => void response.writeHead(404).end('No such page'),
    '/expired': redirect('/sign-in'),
  });
  const page = await newPage();
  await page.goto(portal.url);
  expect((await savePage(page)).losses).toEqual([]);
  await page.click('a');
  await page.frame('main').waitForURL('**/claim');
  expect((await savePage(page)).losses).toEqual([expect.stringMatching(/a frame.*\/claim/)]);

  // This is all that the checkpoint of an earlier release holds.
  const restore = (path) => restorePage(page, { sessionStorage: {}, viewport: null, url: portal.url + path });
  expect(await restore('/gone')).toEqual([expect.stringContaining('status 404')]);
  expect(await restore('/expired')).toEqual([expect.stringMatching(/now leads to .*\/sign-in/)]);
});

const signIn = async (page) => {
  await page.goto(dictionary.site);
  await page.evaluate(async () => {
    await fetch(`/token/${sessionStorage.token}`);
    sessionStorage.token = 'kept';
    const key = await crypto.subtle.generateKey({ name: 'AES-GCM', length: 256 }, false, ['encrypt']);
    const request = indexedDB.open('auth');
    request.onupgradeneeded = () => request.result.createObjectStore('keys').put({ key }, 'user');
    await new Promise((resolve) => (request.onsuccess = resolve));
  });
};

test('a page with a CryptoKey stays, and a move that cannot be avoided warns of it', async () => {
  const nodes = inARow({
    signIn: { run: signIn },
    stay: { run: async () => undefined },
    park: { type: 'wait', for: '10m' },
    after: { run: async () => undefined },
  });
  const clock = new TestClock();
  const { go } = await prepare({ nodes }, { site: await site(), clock });
  const parked = await go({ moveBrowser: true, holdLimits: { sleep: 0, ask: 0 } });
  expect(parked.events.filter(({ type }) => /browser\.(moved|warning)/.test(type))).toEqual([]);
  await clock.skip(600_000);
  expect(warnings(await go())).toEqual([expect.stringContaining('lost a CryptoKey in the IndexedDB')]);
});

test('persist keeps sessionStorage for the next run, and warns of what it cannot keep', async () => {
  const portal = await site();
  const workflow = { browser: { persist: true }, nodes: { signIn: { run: signIn } } };
  const { go, services } = await prepare(workflow, { site: portal });
  expect(warnings(await go())).toEqual([expect.stringContaining('cannot keep a CryptoKey')]);
  const bundle = bundleOf(workflowFiles(workflow));
  await drive(services, await createRun(services, bundle, readStoredWorkflow(bundle), requestOf({ site: portal })), {});
  // Only a full Chrome asks for an icon.
  const paths = portal.requests.map(({ path }) => path).filter((path) => path !== '/favicon.ico');
  expect(paths).toEqual(['/', '/token/undefined', '/', '/token/kept']);
});
