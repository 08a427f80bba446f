// Flows take turns at a remote browser, see nothing of each other, and leave nothing in it.
import { expect, onTestFinished, test, vi } from 'vitest';
import { CdpService } from '../../../shared/browser/providers/remote/cdp-service.ts';
import { limits } from '../../../shared/core/limits.ts';
import { wipeOverdueRuns } from '../../../shared/runs/lifecycle/retention.ts';
import { LocalRuntime } from '../../../shared/runtime/local/local-runtime.ts';
import { TestClock } from '../../support/clock.ts';
import { dyingAfter } from '../../support/dying.ts';
import { report } from '../../support/runs.ts';
import { site } from '../../support/site.ts';
import { inARow } from '../../support/workflows.ts';
import { openOffice, textsOf } from './office.ts';

const { chromium, gateway, home } = await openOffice();
const ask = { type: 'ask', question: 'Go on?', timeout: '2h' };
const signIn = {
  idempotent: true,
  run: async ({ page }) => {
    await page.goto(dictionary.site);
    const found = await page.evaluate(() => [document.cookie, localStorage.length]);
    await page.evaluate((who) => ([document.cookie, localStorage.who] = [`who=${who}`, who]), dictionary.who ?? 'me');
    await page.fill('input', 'typed');
    const contexts = page.context().browser()?.contexts() ?? [];
    return { found: [...found, contexts.flatMap((context) => context.pages()).length] };
  },
};
const read = {
  idempotent: true,
  run: async ({ page }) => ({ has: [await page.inputValue('input'), await page.evaluate('document.cookie')] }),
};
const asking = { nodes: inARow({ signIn, ask, read }) };
const portalWithForm = () => site({ '/': '<input>' });

test("a second run waits for the first, and neither sees the other's cookies or the owner's tab", async () => {
  const portal = await portalWithForm();
  const { targetId } = await chromium.call('Target.createTarget', { url: `${portal.url}/owner` });
  await chromium.call('Storage.setCookies', { cookies: [{ name: 'owner', value: '1', url: portal.url }] });
  const { start } = await home([portal]);
  const first = await start(asking, { inputs: { who: 'first' } });
  await first.go();
  const second = await start({ nodes: inARow({ signIn, read }) }, { inputs: { who: 'second' } });
  const waiting = second.go();
  await expect
    .poll(async () => textsOf(await report(second.store), 'browser.waiting'))
    .toEqual([expect.stringContaining(first.store.id)]);
  expect(portal.hits('/')).toHaveLength(1);

  expect((await first.answer()).variables).toMatchObject({ found: ['', 0, 1], has: ['typed', 'who=first'] });
  const record = await waiting;
  expect(record.variables).toMatchObject({ found: ['', 0, 1], has: ['typed', 'who=second'] });
  expect(record.events.filter(({ type }) => type === 'step.started')).toHaveLength(2);
  expect((await chromium.tabs()).map((tab) => tab.targetId)).toContain(targetId);
  expect((await chromium.call('Storage.getCookies')).cookies).toMatchObject([{ name: 'owner' }]);
});

test("the flow's network policy leaves the owner's own tabs alone", async () => {
  const other = await site();
  const portal = await site({
    '/': async () => {
      await chromium.call('Target.createTarget', { url: `${other.url}/owner` });
      await expect.poll(() => other.hits('/owner').length, { timeout: 20_000 }).toBe(1);
      return '<input>';
    },
  });
  const record = await (await home([portal])).run({ nodes: { signIn } });
  expect([record.ok, textsOf(record, 'browser.refused')]).toEqual([true, []]);
});

test('a parent lends its turn to its branches and keeps its page, even if one of them is parked with it', async () => {
  const { start } = await home([await portalWithForm()]);
  const visit = async ({ page }) => {
    const cookie = await page.evaluate('document.cookie');
    await page.evaluate('document.cookie = "who=branch"');
    return { cookie };
  };
  const nodes = {
    signIn: { ...signIn, transitions: [{ to: 'all' }] },
    all: { type: 'each', items: [1, 2, 3], concurrency: 2, flow: 'visit', next: 'read' },
    ...inARow({ visit: { run: visit }, ask, done: { type: 'output', result: '${variables.cookie}' } }),
    read,
  };
  const run = await start({ nodes });
  let record = await run.go();
  for (let answers = 0; answers < 3; answers++) {
    expect([record.questions.length, (await chromium.contexts()).length]).toEqual([1, 2]);
    record = await run.answer();
  }
  expect(record).toMatchObject({ ok: true, variables: { has: ['typed', 'who=me'] } });
  expect(JSON.stringify(record.variables).match(/"result":"who=me"/g)).toHaveLength(3);
});

test('a session ends when its run fails, is cancelled or is deleted', async () => {
  const { start, run, services, sessions } = await home([await portalWithForm()]);
  const runtime = new LocalRuntime(services);
  const isClean = async () => expect([await sessions(), await chromium.contexts()]).toEqual([[], []]);
  expect((await run({ nodes: inARow({ signIn, fail: () => JSON.parse('') }) })).ok).toBe(false);
  await isClean();
  for (const how of ['cancel', 'delete']) {
    const parked = await start(asking);
    await parked.go();
    expect(await chromium.contexts()).toHaveLength(1);
    await runtime[how](parked.store);
    await isClean();
  }
});

test('the sweep ends what could not be ended, and what was abandoned, but not what still waits', async () => {
  const clock = new TestClock();
  const { start, services, sessions } = await home([await portalWithForm()], { clock });
  const cancelled = await start(asking);
  await cancelled.go();
  gateway.isDown = true;
  await new LocalRuntime(services).cancel(cancelled.store);
  const warning = expect.stringMatching(/"office" could not be ended \(it answered with the status 503\)/);
  expect([textsOf(await report(cancelled.store), 'browser.warning'), await wipeOverdueRuns(services)]).toEqual([
    [warning],
    [warning],
  ]);
  gateway.isDown = false;
  expect([await wipeOverdueRuns(services), await sessions(), await chromium.contexts()]).toEqual([[], [], []]);

  await (await start(asking)).go();
  for (const [minutes, left] of [
    [179, 1],
    [2, 0],
  ]) {
    await clock.skip(minutes * 60_000);
    await wipeOverdueRuns(services);
    expect(await chromium.contexts()).toHaveLength(left);
  }
});

test('whichever write a process dies at, each session that it started is ended', async () => {
  const [clock, started] = [new TestClock(), new Set()];
  const spies = [
    vi
      .spyOn(CdpService.prototype, 'start')
      .mockImplementation(async (token) => (started.add(`id ${token}`), { id: `id ${token}` })),
    vi.spyOn(CdpService.prototype, 'end'),
  ];
  onTestFinished(() => spies.forEach((spy) => spy.mockRestore()));
  const { start, services, sessions } = await home([], { clock });
  for (let writes = 0, hasTabs = false; !hasTabs; writes++) {
    const run = await start({ nodes: inARow({ open: { run: () => undefined }, ask }) });
    await run.go({}, dyingAfter(services, writes).stores).catch(() => undefined);
    hasTabs = (await run.store.flow()).tabs !== undefined;
    await clock.skip(4 * 3_600_000);
    expect([await wipeOverdueRuns(services), await sessions()]).toEqual([[], []]);
  }
  expect(started.size).toBeGreaterThan(2);
  expect(new Set(spies[1].mock.calls.map(([{ id }]) => id))).toEqual(started);
});

test('a missing, malformed or wrong address is named by its variable, and never shown', async () => {
  const workflow = { nodes: { open: { run: () => undefined } } };
  const runAt = async (address) => (await home([], { browserAddresses: async () => address })).run(workflow);
  await expect(runAt(undefined)).rejects.toThrow('No browser is named "office" here. Set STEPWRIGHT_BROWSER_OFFICE');
  await expect(runAt('key-123')).rejects.toThrow(
    /^STEPWRIGHT_BROWSER_OFFICE is not a browser's address\. It must begin with [^-]*$/,
  );

  const usual = limits.remoteConnectMs;
  onTestFinished(() => void Object.assign(limits, { remoteConnectMs: usual }));
  Object.assign(limits, { remoteConnectMs: 0 });
  const [{ host }, closed] = [new URL(gateway.address), await site()];
  await closed.close();
  for (const [address, reason] of [
    [`http://${host}/?key=key-123`, 'the status 401'],
    [`ws://${host}/key-123`, 'the status 401'],
    [`ws://me:key-123@${closed.host}/key-123`, 'ECONNREFUSED'],
    [`http://${closed.host}/key-123`, 'ECONNREFUSED'],
  ]) {
    const { error, events } = await runAt(address);
    expect(error.message).toMatch(
      new RegExp(`^The browser "office" cannot be used: .*${reason}.*STEPWRIGHT_BROWSER_OFFICE`),
    );
    expect(JSON.stringify([error, events])).not.toMatch(/key-123|127\.0\.0\.1/);
  }
});
