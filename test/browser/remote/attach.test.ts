// A remote page outlives its process, and the next process takes it up as it is.
import fs from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CdpService } from '../../../shared/browser/providers/remote/cdp-service.ts';
import { BrowserStates } from '../../../shared/credentials/browser-states.ts';
import { sendInput } from '../../../shared/runs/live/take-over.ts';
import { wakeForPerson } from '../../../shared/runtime/aws/executions.ts';
import { watch } from '../../../shared/runs/live/watch.ts';
import { click, inRows, questionOf, screenOf } from '../../runs/person.ts';
import { startRun } from '../../runtime/aws/in-process.ts';
import { user, workflowFolder } from '../../support/cli.ts';
import { TestClock } from '../../support/clock.ts';
import { neverAnswers, site } from '../../support/site.ts';
import { inARow, pathOf } from '../../support/workflows.ts';
import { openOffice, textsOf } from './office.ts';

const { chromium, gateway, browserAddresses, home } = await openOffice();
const form = '<form method="post" action="/filed"><input name="who"><button>File</button></form>';
const ask = { type: 'ask', question: 'Send it?', timeout: '1h' };
const fill = {
  idempotent: true,
  run: async ({ page }) => {
    await page.goto(dictionary.site);
    await page.fill('input', 'Zoe');
  },
};
const read = { idempotent: true, run: async ({ page }) => ({ typed: await page.inputValue('input') }) };
const filed = (portal) => portal.hits('/filed').map(({ body }) => body);

test('a question holds the tabs with no process, and the next process has them with their settings', async () => {
  const [portal, signOn, inside] = [await site({ '/': form }), await site(), await site()];
  const { start, services } = await home([portal, signOn]);
  const setUp = async ({ page }) => {
    await page.goto(dictionary.signOn);
    await page.evaluate(() => (localStorage.left = 'behind'));
    for (const name of ['b', 'c', 'd']) await (await page.context().newPage()).goto(`${dictionary.site}/${name}`);
    await page.goto(dictionary.site);
    await page.fill('input', 'Zoe');
    await page.evaluate(() => (window.memory = 7));
    await page.setExtraHTTPHeaders({ 'x-desk': '7' });
    await page.context().pages()[1].setViewportSize({ width: 300, height: 200 });
  };
  const finish = async ({ page }) => {
    const found = await page.evaluate(async (url) => {
      const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
      const reached = await fetch(url, { mode: 'no-cors' }).then(Boolean, () => false);
      return [window.memory, innerWidth, navigator.language, zone, reached];
    }, dictionary.inside);
    const tabs = page.context().pages();
    await page.click('button');
    await page.waitForURL('**/filed');
    return { found, tabs: tabs.map((tab) => new URL(tab.url()).pathname), small: await tabs[1].evaluate('innerWidth') };
  };
  const browser = { viewport: { width: 900, height: 500 }, locale: 'de-DE', timezoneId: 'Asia/Tokyo', persist: true };
  const nodes = inARow({ setUp: { run: setUp }, ask, finish: { run: finish } });
  const run = await start({ browser, nodes }, { inputs: { signOn: signOn.url, inside: inside.url } });

  expect(await run.go()).toMatchObject({ status: 'waiting', browser: 'office', questions: [{ needsPage: true }] });
  await expect.poll(gateway.connections).toBe(0);
  const record = await run.answer();
  expect(record).toMatchObject({
    ok: true,
    variables: { found: [7, 900, 'de-DE', 'Asia/Tokyo', false], tabs: ['/filed', '/b', '/c', '/d'], small: 300 },
  });
  expect([filed(portal), portal.hits('/filed')[0].headers['x-desk'], portal.hits('/').length]).toEqual([
    ['who=Zoe'],
    '7',
    1,
  ]);
  expect(inside.requests).toEqual([]);
  const events = record.events.filter(({ type }) => type.startsWith('browser.')).map(({ type }) => type);
  expect(events).toEqual(['browser.opened', 'browser.attached', 'browser.refused']);
  const kept = await new BrowserStates(services.storage, services.cipher).get('the workflow test');
  expect(kept.origins).toMatchObject([{ origin: signOn.url, localStorage: [{ name: 'left', value: 'behind' }] }]);
});

test('a killed step is not run again, its error edge has its page, and the key is nowhere', async () => {
  const portal = await site({ '/': form, '/hold': neverAnswers });
  const send = async ({ page }) => {
    await page.fill('input', 'Zoe Adams');
    await page.evaluate(() => fetch('/hold'));
  };
  const nodes = { ...inARow({ fill, send: { run: send, error: 'read' } }), read };
  const folder = workflowFolder({ browser: { use: 'office' }, nodes });
  const me = user({ STEPWRIGHT_BROWSER_OFFICE: gateway.address, STEPWRIGHT_ALLOW_HOSTS: portal.host });
  const first = me.start(['run', folder, '--input', `site=${portal.url}`]);
  await expect.poll(() => portal.hits('/hold').length).toBe(1);
  first.child.kill('SIGKILL');
  await first.done;

  const without = await me.start(['resume', first.runId()], { env: { STEPWRIGHT_BROWSER_OFFICE: '' } }).done;
  expect(without.stderr).toContain('Set STEPWRIGHT_BROWSER_OFFICE');
  const resumed = await me.cli('resume', first.runId(), '--json');
  expect(resumed.json).toMatchObject({
    variables: { typed: 'Zoe Adams' },
    steps: [{ node: 'fill' }, { error: { name: 'Interrupted' } }, { node: 'read' }],
  });
  const shown = await me.cli('show', first.runId());
  const said = [first.output.stderr, resumed.stderr, resumed.stdout, shown.stdout].join();
  for (const line of ['Using the browser "office".', 'Attached to the page', '"browser": "office"'])
    expect(said).toContain(line);
  const files = fs.readdirSync(me.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const stored = files.map(({ parentPath, name }) => fs.readFileSync(`${parentPath}/${name}`, 'latin1')).join();
  expect([said.includes(gateway.key), stored.includes(gateway.key), stored.includes('office')]).toEqual([
    false,
    false,
    true,
  ]);
  expect(portal.hits('/hold')).toHaveLength(1);
});

test.for([
  [true, ['fill', 'cut', 'read'], 2],
  [false, ['fill', 'cut', 'read'], 1],
])(
  'a broken connection keeps the page, and repeats a step only if idempotent (%s)',
  async ([idempotent, path, times]) => {
    const portal = await site({ '/': form, '/cut': () => (portal.hits('/cut').length === 1 && gateway.cut(), 'Fine') });
    const cut = { idempotent, error: 'read', run: async ({ page }) => void (await page.evaluate(() => fetch('/cut'))) };
    const record = await (await home([portal])).run({ nodes: inARow({ fill, cut, read }) });
    expect([pathOf(record), record.variables.typed, portal.hits('/cut').length]).toEqual([path, 'Zoe', times]);
    expect(record.steps[1].error?.message).toEqual(idempotent ? undefined : expect.stringContaining('connection'));
  },
);

test('a session that is gone is a lost page, unless it was saved, and then no submit is sent again', async () => {
  const portal = await site({ '/': form, '/filed': '<h1>Filed</h1>' });
  const { start } = await home([portal]);
  const endSession = async () =>
    chromium.call('Target.disposeBrowserContext', { browserContextId: (await chromium.contexts())[0] });
  const typed = await start({ nodes: inARow({ fill, ask, read }) });
  await typed.go();
  await endSession();
  const lost = await typed.answer();
  expect([lost.reason, textsOf(lost, 'browser.warning')]).toEqual([
    'browser_lost',
    [expect.stringContaining('is gone')],
  ]);

  const send = async ({ page }) => void (await Promise.all([page.waitForURL('**/filed'), page.click('button')]));
  const heading = async ({ page }) => ({ heading: await page.innerText('h1') });
  const sent = await start({
    nodes: inARow({ fill, send: { run: send }, ask, again: ask, heading: { run: heading } }),
  });
  await sent.go();
  // This process saves a page whose request it has not seen.
  await sent.answer();
  await endSession();
  expect((await sent.answer()).variables.heading).toBe('Filed');
  expect(filed(portal)).toEqual(['who=Zoe']);
});

test('after a script has closed its page, the next process gets the newest tab', async () => {
  const closing = async ({ page }) => {
    for (const title of ['older', 'newest'])
      await (await page.context().newPage()).setContent(`<title>${title}</title>`);
    await page.close();
  };
  const nodes = inARow({
    closing: { run: closing },
    title: { run: async ({ page }) => ({ title: await page.title() }) },
  });
  const record = await (await (await home()).start({ nodes })).go({ moveBrowser: true });
  expect([record.variables.title, textsOf(record, 'browser.attached').length]).toEqual(['newest', 1]);
});

test('a tab that has crashed while nobody was attached is a lost page, which onBrowserLost makes up for', async () => {
  const portal = await site({ '/': form });
  const run = await (await home([portal])).start({ onBrowserLost: 'fill', nodes: inARow({ fill, ask, read }) });
  await run.go();
  const { targetId } = (await chromium.tabs()).find(({ url }) => url === `${portal.url}/`);
  await chromium.crash(targetId);
  const recovered = await run.answer();
  expect(textsOf(recovered, 'browser.warning')).toEqual([expect.stringContaining('Its tab has crashed')]);
  expect([(await run.answer()).variables.typed, portal.hits('/').length]).toEqual(['Zoe', 2]);
});

test('a process that has lost its lease sends the browser nothing more', async () => {
  const [clock, isLost] = [new TestClock(), Promise.withResolvers()];
  // Its heartbeat has stopped, so only the check before each message can tell it.
  clock.every = () => ({ [Symbol.dispose]: () => undefined });
  const portal = await site({ '/': form, '/hold': () => isLost.promise.then(() => 'Go on') });
  // The click was accepted while the lease held, and Playwright goes on trying it by itself.
  const send = async ({ page }) => {
    await page.$eval('button', (button) => {
      button.disabled = true;
      void fetch('/hold').then(() => (button.disabled = false));
    });
    await page.click('button');
  };
  const { start } = await home([portal], { clock });
  const run = await start({ nodes: { ...inARow({ fill, send: { run: send, error: 'read' } }), read } });
  const stale = run.go().catch((error) => error.name);
  await expect.poll(() => portal.hits('/hold').length).toBe(1);
  await run.store.updateFlow({ set: { holder: 'another', holderProcess: undefined } });
  await clock.skip(31_000);
  isLost.resolve();
  expect(await stale).toBe('LeaseLost');
  await expect.poll(gateway.connections).toBe(0);
  expect([(await run.go()).variables.typed, filed(portal)]).toEqual(['Zoe', []]);
});

test("a question ends with its session's deadline, and a wait that would outlast that frees it at once", async () => {
  const clock = new TestClock();
  const expiresAt = clock.now() + 600_000;
  const spy = vi.spyOn(CdpService.prototype, 'start').mockImplementation(async (id) => ({ id, expiresAt }));
  onTestFinished(() => spy.mockRestore());
  const portal = await site({ '/': form });
  const { start, sessions } = await home([portal], { clock });
  const asking = await start({ nodes: inARow({ fill, ask, read }) });
  expect(Date.parse((await asking.go()).questions[0].expiresAt)).toBe(expiresAt);
  await asking.answer();

  const open = { run: async ({ page }) => void (await page.goto(dictionary.site)) };
  const waiting = await start({ nodes: inARow({ open, wait: { type: 'wait', for: '1h' }, read }) });
  await waiting.go({ holdLimits: { sleep: 0, ask: 0 } });
  expect([await sessions(), await chromium.contexts()]).toEqual([[], []]);
  spy.mockRestore();
  await clock.skip(3_600_000);
  expect(await waiting.go()).toMatchObject({ ok: true, variables: { typed: '' } });
});

test('in a stack, a takeover has no runner until a person comes, and outlasts the one that they get', async () => {
  const portal = await site({ '/': inRows(`<input style="text-indent: -99px" oninput="fetch('/typed')">`) });
  const show = `module.exports = async ({ page }) => void (await page.goto('${portal.url}'));`;
  const nodes = inARow({ show: { run: show }, ask: { ...ask, takeover: true }, read });
  const { machine, store, stores, runners, clock, ...run } = await startRun(nodes, {
    browser: { use: 'office' },
    browserAddresses,
    allow: [portal.host],
  });
  await machine.step();
  expect(await machine.step()).toMatchObject({ seconds: 3600 });
  await runners[0].left;
  const question = await questionOf(store);

  for (const [index, text] of ['Zo', 'e'].entries()) {
    const asked = await machine.ask();
    await wakeForPerson(stores, machine.client, await watch(store));
    await asked.reply;
    await machine.step();
    const inputs = [...click(0), { type: 'text', text }];
    await screenOf({ stores }, store);
    await sendInput(stores, stores.cipher, store, {
      questionId: question.id,
      holder: 'a person',
      seq: index + 1,
      inputs,
    });
    await expect.poll(() => portal.hits('/typed').length).toBe(index + 1);
    await runners.at(-1).end();
    expect(gateway.connections()).toBe(0);
  }
  await clock.skip(60_000);
  await run.answer('yes');
  await machine.step();
  expect(await run.finish()).toMatchObject({ ok: true, variables: { typed: 'Zoe' } });
});
