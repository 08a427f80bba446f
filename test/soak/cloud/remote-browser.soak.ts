// A stack whose page is in a Chromium that shares no folder with it. Each killed runner's lease takes its real time to expire.
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { watch } from '../../../shared/runs/live/watch.ts';
import { remoteSessions } from '../../../shared/storage/remote-sessions.ts';
import { deployMs, openAccount } from '../../cloud/account.ts';
import { runOf } from '../../cloud/ambush.ts';
import { questionOf, screenOf } from '../../runs/person.ts';
import { startGateway, startRemoteChromium } from '../../support/remote-chromium.ts';
import { requestOf } from '../../support/runs.ts';
import { serve } from '../../support/site.ts';
import { ended } from '../../support/stack.ts';
import { inARow } from '../../support/workflows.ts';

const [cloud, chromium] = [await openAccount(), await startRemoteChromium({ ownDisk: true })];
const gateway = await startGateway(chromium);
const fields = Array.from({ length: 10 }, (_, index) => `f${index}`);
const killed = new Map();
let stack;

const runners = () => cloud.lambda.workers.filter(({ event, isDead }) => !isDead && runOf(event));
const portal = await serve({
  '/': `<form method="post" action="/filed">${fields.map((name) => `<input name="${name}">`).join('')}<button>File</button></form>`,
  '/typed': ({ url: { searchParams } }) => {
    const field = searchParams.get('field');
    if (killed.has(field)) return 'Noted';
    const [runner] = runners();
    killed.set(field, runner.id);
    runner.kill();
    return 'Too late';
  },
});
afterAll(() => Promise.all([gateway.close(), chromium.stop(), portal.close()]));

const open = { idempotent: true, run: async ({ page }) => void (await page.goto(dictionary.site)) };
const typing = (name, index) => ({
  // Every other step must not be repeated, and goes on by its error edge.
  ...(index % 2 ? { idempotent: true } : { error: fields[index + 1] }),
  run: `module.exports = async ({ page }) => {
    await page.fill('[name=${name}]', 'value ${index}');
    await page.evaluate(() => fetch('/typed?field=${name}', { cache: 'no-store' }));
  };`,
});
const workflows = {
  filing: {
    browser: { use: 'office' },
    nodes: inARow({
      open,
      ...Object.fromEntries(fields.map((name, index) => [name, typing(name, index)])),
      approve: { type: 'ask', question: 'File it?', takeover: true, timeout: '2h' },
      file: { run: async ({ page }) => void (await Promise.all([page.waitForURL('**/filed'), page.click('button')])) },
    }),
  },
  lanes: {
    browser: { use: 'office' },
    nodes: {
      rows: { type: 'batch', items: [1, 2, 3], setup: 'open', flow: 'visit', concurrency: 2 },
      open,
      visit: { run: async ({ page }) => void (await page.goto(`${dictionary.site}/row`)) },
    },
  },
  asking: { browser: { use: 'office' }, nodes: inARow({ open, approve: { type: 'ask', question: 'Go on?' } }) },
};

beforeAll(async () => {
  await cloud.bootstrap();
  await new SecretsManager().createSecret({ Name: 'office', SecretString: gateway.address });
  stack = await cloud.deploy({ stack: 'Far', workflows, allowHosts: portal.host, browsers: 'office=office' });
}, deployMs);

const start = async (name) => stack.start(await stack.bundleOf(name), requestOf({ site: portal }));
const isClean = async () =>
  expect([await chromium.contexts(), await remoteSessions(stack.stores.storage).query()]).toEqual([[], []]);

test(
  'a half-filled form survives 10 killed runners and a long question, and is filed once',
  { timeout: 1_500_000 },
  async () => {
    const store = await start('filing');
    await expect.poll(async () => (await store.run()).status, { timeout: 1_200_000, interval: 1000 }).toBe('waiting');
    expect(new Set(killed.values()).size).toBe(10);
    expect(Date.parse((await questionOf(store)).expiresAt) - Date.now()).toBeGreaterThan(3_600_000);
    const hasNoRunner = () => expect.poll(() => [runners().length, gateway.connections()]).toEqual([0, 0]);
    await hasNoRunner();

    // A person looks at the page and leaves, and so does the runner that they got.
    await expect
      .poll(async () => (await stack.wakeForPerson(await watch(store)), gateway.connections()), { interval: 500 })
      .toBe(1);
    expect((await screenOf(stack, store)).tabs).toEqual([`${portal.url}/`]);
    await hasNoRunner();
    for (const worker of cloud.lambda.workers) if (!worker.event) worker.kill();

    await stack.answer(store, { answer: 'yes' });
    const record = await ended(store);
    expect(record).toMatchObject({ ok: true, browser: 'office' });
    expect(record.steps.filter(({ error }) => error?.name === 'Interrupted')).toHaveLength(5);
    const values = fields.map((name, index) => `${name}=value+${index}`).join('&');
    expect([portal.hits('/').length, portal.hits('/filed').map(({ body }) => body)]).toEqual([1, [values]]);
    expect(JSON.stringify([record.events, cloud.logOf('Far_runner')])).not.toContain(gateway.key);
    await isClean();
  },
);

test('runs and their lanes take turns', { timeout: 900_000 }, async () => {
  const first = await start('asking');
  await questionOf(first);
  const second = await start('lanes');
  await expect.poll(async () => (await second.flow()).detours).toBeGreaterThan(1);
  expect(portal.hits('/row')).toEqual([]);
  await stack.answer(first, { answer: 'yes' });
  expect([(await ended(first)).ok, (await ended(second)).items?.done, portal.hits('/row').length]).toEqual([
    true,
    3,
    3,
  ]);
  await isClean();
});

test('the sweep ends a session that a cancel could not', async () => {
  const store = await start('asking');
  await questionOf(store);
  await expect.poll(gateway.connections).toBe(0);
  gateway.isDown = true;
  await stack.cancel(store);
  await ended(store);
  expect(await chromium.contexts()).toHaveLength(1);
  gateway.isDown = false;
  await cloud.lambda.invoke('Far_finish', { 'detail-type': 'Scheduled Event' });
  await isClean();
});
