import { expect, test } from 'vitest';
import { requestPause, sendInput } from '../../shared/runs/live/take-over.ts';
import { liveFlows } from '../../shared/runs/live/watch.ts';
import { OnceKeys } from '../../shared/storage/once.ts';
import { board, sentTo } from '../sites/board.ts';
import { testRuntime } from '../support/runtime.ts';
import { site } from '../support/site.ts';
import { output, pathOf, to } from '../support/workflows.ts';
import { claims, desk, filing, inABrowser, statusesOf } from './desk.ts';
import { click, eventually, inRows, keys, personAt, questionOf, screenOf } from './person.ts';

async function setUp(routes) {
  const portal = await site(routes);
  return { portal, runtime: await testRuntime({ allow: [portal.host] }) };
}

const open = async ({ page }) => void (await page.goto(dictionary.site));
const stuck = async ({ page }) => {
  await page.goto(dictionary.site);
  await page.request.post(`${dictionary.site}/draft`);
  throw new Error('The form has changed. It would have typed ##PIN##.');
};
const payment = inRows('<form method="post" action="/pay"><button style="width:200px;height:40px">Pay</button></form>');
const statesOf = async ({ stores, name }) =>
  (await new OnceKeys(stores.storage, name).list()).map(({ state }) => state);

test('a person finishes a failed step with every kind of input, and it is recorded with no password', async () => {
  const form = `<form id="claim" method="post" action="/filed" enctype="multipart/form-data"></form>${inRows(
    '<input form="claim" name="member" aria-label="Member">',
    '<input form="claim" name="password" type="password" aria-label="Password">',
    '<input form="claim" name="pin" aria-label="PIN">',
    '<select form="claim" name="plan" aria-label="Plan"><option value="g">Gold<option value="s">Silver</select>',
    '<input form="claim" name="day" type="date" aria-label="Day">',
    '<input form="claim" name="scan" type="file" aria-label="Scan">',
    '<iframe src="/inner"></iframe>',
    '<a href="/help" target="_blank" style="display:block">Help</a>',
    '<button form="claim" onclick="return confirm(\'Sure?\')">File</button>',
  )}`;
  const inner = inRows('<input type="checkbox" aria-label="Agree" onclick="fetch(\'/agreed\')">');
  const { portal, runtime } = await setUp({ '/': form, '/inner': inner });
  const profile = await runtime.profile({ PIN: 'xyzzy-secret', OTHER: 'not for this workflow' });
  const nodes = {
    file: { run: stuck, once: 'claim-1', onScriptFailure: 'person', transitions: to('done') },
    done: output,
  };
  const { store, ended } = await runtime.start(
    { nodes, evidence: 'steps' },
    { site: portal, uploads: { 'scan.txt': 'A scan' }, request: { profile } },
  );

  const person = await personAt(runtime, store);
  expect(person.question.takeover).toMatchObject({
    why: 'failure',
    error: { message: expect.stringContaining('The form has changed') },
    sent: [`POST ${portal.url}/draft`],
    mayHaveSent: true,
    credentials: ['PIN'],
    choices: [{ answer: 'to:done' }, { answer: 'again' }],
  });
  await person.send(click(0), keys('Mx'), { type: 'key', key: 'Backspace' }, { type: 'text', text: '-7 ##PIN##' });
  await person.send({ type: 'key', key: 'Tab' }, keys('hunter2'), click(2), { type: 'credential', key: 'OTHER' });
  await person.sees(({ problem }) => problem?.includes('does not use the credential OTHER'));
  await person.send({ type: 'credential', key: 'PIN' }, click(3));
  expect((await person.sees(({ picker }) => picker)).picker.options.map(({ label }) => label)).toEqual([
    'Gold',
    'Silver',
  ]);
  await person.send({ type: 'choose', values: ['s'] }, click(4), { type: 'choose', values: ['2026-01-31'] }, click(5));
  await person.sees(({ picker }) => picker?.paths?.includes('uploads/scan.txt'));
  await person.send({ type: 'choose', values: ['uploads/scan.txt'] }, click(6), click(7));
  await person.sees(({ tabs }) => tabs.length === 2);
  await person.send({ type: 'tab', tab: 2 });
  await person.sees(({ tabs, tab }) => tabs[tab - 1].endsWith('/help'));
  await person.send({ type: 'close_tab' }, click(8));
  await person.sees(({ dialog }) => dialog?.message === 'Sure?');
  await person.send({ type: 'dialog', accept: true });
  await person.answer('to:done');

  const run = await ended;
  expect([run.ok, await statesOf(runtime), portal.hits('/agreed').length]).toEqual([true, ['done'], 1]);
  expect(run.steps[0]).toMatchObject({ node: 'file', via: 'person', byPerson: true, fellBack: true });
  const [filed, again] = portal.hits('/filed');
  const received = await new Response(filed.bytes, { headers: filed.headers }).formData();
  expect({ ...Object.fromEntries(received), scan: await received.get('scan').text(), again }).toEqual({
    ...{
      member: 'M-7 ##PIN##',
      password: 'hunter2',
      pin: 'xyzzy-secret',
      plan: 's',
      day: '2026-01-31',
      scan: 'A scan',
    },
  });
  const actions = run.events.filter(({ type }) => type === 'person.action');
  expect(
    actions.map(({ tool, locator, text, values, paths }) =>
      [tool, locator, text ?? values ?? paths].filter(Boolean).join(' '),
    ),
  ).toEqual([
    "fill getByRole('textbox', { name: 'Member' }) M-7 \\##PIN##",
    "fill getByRole('textbox', { name: 'Password' }) [hidden]",
    "fill getByRole('textbox', { name: 'PIN' }) ##PIN##",
    "select getByLabel('Plan') Silver",
    "fill getByRole('textbox', { name: 'Day' }) 2026-01-31",
    "upload getByRole('button', { name: 'Scan' }) uploads/scan.txt",
    "click locator('iframe').contentFrame().getByRole('checkbox', { name: 'Agree' })",
    "click getByRole('link', { name: 'Help' })",
    'switch_tab',
    'close_tab',
    "click getByRole('button', { name: 'File' })",
    'answer_dialog',
  ]);
  expect(actions.at(-1).sent).toEqual([`POST ${portal.url}/filed`]);
  const [evidence] = await Array.fromAsync(store.evidence.list({}));
  expect(evidence.actions.filter(({ by }) => by === 'person')).toHaveLength(actions.length);
  expect(JSON.stringify([run.events, evidence])).not.toMatch(/hunter|xyzzy/);
});

test("a person's double click, right click and drags are recorded as such", async () => {
  const { portal, runtime } = await setUp({ '/': board });
  const nodes = { work: { run: stuck, onScriptFailure: 'person', transitions: to('done') }, done: output };
  const { store, ended } = await runtime.start({ nodes }, { site: portal });
  const person = await personAt(runtime, store);
  const press = (x, y, how = {}) => ['down', 'up'].map((type) => ({ type, x, y, ...how }));
  const drag = (y, from, to) => [
    { type: 'down', x: from, y },
    { type: 'move', x: to - 5, y },
    { type: 'up', x: to, y },
  ];
  await person.send(press(10, 10), press(10, 10, { clicks: 2 }), press(10, 10, { button: 'right' }));
  await person.send(drag(60, 10, 220), drag(120, 10, 80), press(80, 170), drag(170, 420, 440));
  await person.answer('to:done');

  const actions = (await ended).events.filter(({ type }) => type === 'person.action');
  expect(sentTo(portal)).toMatchObject([{ done: 'double;right;card;canvas 10-80;east;' }]);
  expect(actions).toMatchObject([
    { tool: 'double_click', locator: "getByText('Claim')" },
    { tool: 'right_click', locator: "getByText('Claim')" },
    { tool: 'drag', locator: "getByText('Card')", onto: { locator: "getByText('Approved')" } },
    { tool: 'drag', locator: "locator('canvas')", position: { x: 10, y: 20 }, onto: { position: { x: 80, y: 20 } } },
    { tool: 'click', position: { x: 80, y: 20 }, isImageMap: true },
    { tool: 'click', locator: "getByRole('button', { name: 'Send' })" },
  ]);
});

test('one person holds the page, a repeated request clicks once, and a step that they leave is unknown', async () => {
  const button = inRows("<button onclick=\"fetch('/pay', { method: 'POST' })\">Pay</button>");
  const { portal, runtime } = await setUp({ '/': button });
  const elsewhere = await site();
  const fails = async ({ page }) => {
    await page.goto(dictionary.site);
    throw new Error('Stuck.');
  };
  const { store, ended } = await runtime.start(
    { nodes: { pay: { run: fails, once: 'pay', onScriptFailure: 'person' } } },
    { site: portal },
  );
  const [first, second] = [await personAt(runtime, store), await personAt(runtime, store, 'the second person')];
  await first.send(click(0));
  await expect(second.send(click(0))).rejects.toThrow('Another person has the page');
  await expect(second.answer('done')).rejects.toThrow('A person has the page');
  await first.sees(({ sent }) => sent.length === 1);
  const repeated = { questionId: first.question.id, holder: 'the first person', seq: 1, inputs: click(0) };
  await sendInput(runtime.stores, await runtime.cipher(), store, repeated);

  await first.send({ type: 'navigate', url: 'file:///etc/hostname' });
  await first.sees(({ problem }) => problem?.includes('http or https'));
  await first.send({ type: 'navigate', url: elsewhere.url.replace('127.0.0.1', '127.0.0.2') });
  await first.sees(({ problem }) => problem?.includes('127.0.0.2'));
  await first.giveUp();
  const run = await ended;
  expect([run.reason, run.error.message, await statesOf(runtime)]).toEqual([
    'script_failed',
    'Stuck.\nA person gave up.',
    ['unknown'],
  ]);
  expect([portal.hits('/pay').length, run.events.some(({ type }) => type === 'browser.refused')]).toEqual([1, true]);
});

test('a person can have the step run again', async () => {
  const { portal, runtime } = await setUp({ '/': () => (portal.hits('/').length > 1 ? 'ready' : 'busy') });
  const read = async ({ page }) => {
    await page.goto(dictionary.site);
    if ((await page.innerText('body')) !== 'ready') throw new Error('Busy.');
  };
  const { store, ended } = await runtime.start(
    { nodes: { read: { run: read, once: 'read', onScriptFailure: 'person' } } },
    { site: portal },
  );
  await (await personAt(runtime, store)).answer('again');
  const run = await ended;
  expect([run.ok, pathOf(run), await statesOf(runtime)]).toEqual([true, ['read', 'read'], ['done']]);
});

test('an ask hands over the page, with a picture of a part of it', async () => {
  const { portal, runtime } = await setUp({ '/': payment });
  const nodes = {
    open: { run: open, transitions: to('solve') },
    solve: { type: 'ask', question: 'Press Pay.', takeover: true, picture: 'button', keepPage: '2m', next: 'read' },
    read: { run: async ({ page }) => ({ url: page.url() }) },
  };
  const { store, ended } = await runtime.start({ nodes }, { site: portal });
  const person = await personAt(runtime, store);
  const { item } = (await store.questions.query())[0];
  const png = Buffer.from(await store.values.read(item.picture), 'base64');
  expect([png.readUInt32BE(16), png.readUInt32BE(20), item.until - item.since]).toEqual([200, 40, 120_000]);
  await person.send(click(0));
  await person.answer('solved');
  expect((await ended).variables).toMatchObject({ answer: 'solved', url: `${portal.url}/pay` });
});

test('a run is watched, is paused before its next step, and goes on when the person lets it', async () => {
  const gate = Promise.withResolvers();
  const { portal, runtime } = await setUp({ '/': payment, '/gate': () => gate.promise });
  const slow = async ({ page }) => {
    await page.goto(dictionary.site);
    await page.request.get(`${dictionary.site}/gate`, { timeout: 0 });
  };
  const pay = async ({ page }) => void (await Promise.all([page.waitForURL(/pay/), page.click('button')]));
  const { store, ended } = await runtime.start(
    { nodes: { slow: { run: slow, transitions: to('pay') }, pay: { run: pay } } },
    { site: portal },
  );
  await eventually(() => expect(portal.hits('/gate')).toHaveLength(1));
  expect(await store.live.screens.query()).toEqual([]);
  expect(await screenOf(runtime, store)).toMatchObject({
    tabs: [`${portal.url}/`],
    picture: expect.stringMatching(/^\/9j\//),
  });
  await requestPause(store, {});
  expect(await liveFlows(runtime.stores, store)).toMatchObject([{ flow: 'root', node: 'slow', isPausing: true }]);
  gate.resolve('open');

  const person = await personAt(runtime, store);
  expect([person.question.node, portal.hits('/pay')]).toEqual(['pay', []]);
  await person.send(click(3));
  await person.answer('again');
  const run = await ended;
  expect([run.ok, pathOf(run), portal.hits('/pay').length, await store.live.screens.query()]).toEqual([
    true,
    ['slow', 'pay'],
    1,
    [],
  ]);
});

test('the live picture is the same whichever credential the page shows', async () => {
  const pictures = [];
  for (const PIN of ['1111-2222', '8765-4321']) {
    const { portal, runtime } = await setUp({
      '/': inRows('<input aria-label="PIN">', '<button autofocus>Go</button>'),
    });
    const fill = async ({ page }) => {
      await page.goto(dictionary.site);
      await page.fill('input', '##PIN##');
      await page.focus('button');
    };
    const nodes = {
      fill: { run: fill, transitions: to('look') },
      look: { type: 'ask', question: 'Look.', takeover: true },
    };
    const { store, ended } = await runtime.start(
      { nodes },
      { site: portal, request: { profile: await runtime.profile({ PIN }) } },
    );
    const person = await personAt(runtime, store);
    pictures.push((await person.sees()).picture);
    await person.answer('seen');
    await ended;
  }
  expect(pictures[0]).toBe(pictures[1]);
});

test('an item that a person finishes is done, and one that they leave is unknown', async () => {
  const portal = await desk();
  const runtime = await testRuntime({ allow: [portal.host] });
  const fill = { ...inABrowser.fill, run: () => Promise.reject(new Error('Stuck.')), onScriptFailure: 'person' };
  const { store, ended } = await runtime.start(filing({}, { ...inABrowser, fill }), claims(portal, 'ab'));
  const first = await personAt(runtime, store);
  await first.answer('done');
  await questionOf(store, ({ id }) => id !== first.question.id);
  await (await personAt(runtime, store)).giveUp();
  expect([await statusesOf(await ended), await statesOf(runtime), portal.sent()]).toEqual([
    'done unknown',
    ['unknown', 'done'],
    [],
  ]);
});
