import { randomUUID } from 'node:crypto';
import { afterAll, expect, test } from 'vitest';
import { openApi } from '../api/server.ts';
import { storeRun } from '../support/stored-runs.ts';
import { barriersOn, openConsole, startBrowser } from './page.ts';

const { url, key, keys, client, call, storage } = await openApi();
const { browser, close } = await startBrowser();
afterAll(close);

test("the list is searched and dated in the viewer's time, and keeps its place on Back", async () => {
  const workflow = `listed-${randomUUID()}`;
  // One for each hour from 23:30 on 28 February in Berlin.
  const runs = await Promise.all(
    Array.from({ length: 60 }, (_, hour) => {
      const createdAt = new Date(Date.parse('2001-02-28T22:30Z') + hour * 3_600_000).toISOString();
      return storeRun(storage, { workflow, createdAt }, { member: hour === 7 ? 'Zoë Müller' : 'Ada' });
    }),
  );
  const address = `${url}/#/runs?workflow=${workflow}`;
  const { page, button, link, sees, signIn, complaints } = await openConsole(browser, address, {
    timezoneId: 'Europe/Berlin',
  });
  const shown = () => expect.poll(() => page.locator('tbody code').allInnerTexts());
  const shortIds = (from, to) =>
    runs
      .slice(from, to)
      .map(({ id }) => id.slice(0, 8))
      .reverse();
  await signIn(key);
  await button('Show more').click();
  const oldest = link(shortIds(0, 1)[0]);
  await oldest.scrollIntoViewIfNeeded();
  const before = await oldest.boundingBox();
  await oldest.click();
  await link('Run again').waitFor();
  await page.goBack();
  await expect.poll(() => oldest.boundingBox()).toEqual(before);

  await page.getByLabel('From').fill('2001-03-01');
  await page.getByLabel('Until').fill('2001-03-01');
  await shown().toEqual(shortIds(1, 25));
  await page.getByLabel('Search the runs').fill('zoe MÜL');
  await shown().toEqual(shortIds(7, 8));
  await page.reload();
  await shown().toEqual(shortIds(7, 8));
  expect(await barriersOn(page)).toEqual([]);
  await page.getByLabel('Search the runs').fill(runs[9].id.slice(0, 6));
  await shown().toEqual(shortIds(9, 10));
  await page.getByLabel('Search the runs').fill('nobody');
  await sees('No run matches these filters.');

  await page.goto(`${url}/#/runs/${shortIds(7, 8)}?tab=data`);
  await sees('Zoë Müller');
  expect([page.url(), complaints]).toEqual([`${url}/#/runs/${runs[7].id}?tab=data`, []]);
  await page.close();

  // In the API a date is a day in UTC.
  const day = await Array.fromAsync(client.runs({ workflow, since: '2001-02-28', until: '2001-02-28' }));
  expect(day.map(({ id }) => id)).toEqual([runs[1].id, runs[0].id]);
  for (const query of ['since=2001-02-30', 'since=2001-03-02&until=2001-03-01', 'search=%25'])
    expect((await call(`GET /runs?${query}`)).body).toMatchObject({
      status: 400,
      errors: [{ path: query.split('=')[0] }],
    });
});

test('a run that went wrong says so in words and in red, whatever its status', async () => {
  const workflow = randomUUID();
  const endings = [
    { outcome: 'failure' },
    { status: 'cancelled', reason: 'script_failed' },
    { status: 'cancelled', reason: 'user_requested' },
  ];
  for (const [day, ending] of endings.entries())
    await storeRun(storage, { workflow, createdAt: `2001-01-0${3 - day}T00:00:00.000Z`, ...ending });
  const { page, signIn } = await openConsole(browser, `${url}/#/runs?workflow=${workflow}`);
  await signIn(key);
  const badges = () =>
    page.locator('tbody .badge').evaluateAll((all) => all.map((each) => [each.textContent, each.matches('.bad')]));
  await expect.poll(badges).toEqual([
    ['needs attention', true],
    ['cancelled', true],
    ['cancelled', false],
  ]);
  await page.close();
});

test('a search and a short id tell a limited key nothing of other runs', async () => {
  const [start, word] = [randomUUID().slice(0, 8), `w${randomUUID().slice(0, 8)}`];
  const [own, foreign] = [`own-${start}`, `foreign-${start}`];
  const [mine, other, alone] = await Promise.all(
    [
      [own, start],
      [foreign, start],
      [foreign, randomUUID().slice(0, 8)],
    ].map(([workflow, first]) =>
      storeRun(
        storage,
        { workflow, id: first + randomUUID().slice(8), createdAt: '2001-01-01T00:00:00.000Z' },
        { word },
      ),
    ),
  );
  expect((await call(`GET /runs/${start}`)).body).toMatchObject({
    status: 409,
    detail: expect.stringContaining(other.id),
  });

  const authorization = `Bearer ${(await keys.create('limited', { workflows: [own] })).key}`;
  const get = async (path) => (await call(`GET ${path}`, undefined, { authorization })).body;
  expect((await get(`/runs/${start}`)).id).toBe(mine.id);
  expect(await get(`/runs?search=${word}&limit=1`)).toMatchObject({ items: [{ id: mine.id }], next: null });
  expect(await get(`/runs?search=${word}&workflow=${foreign}`)).toEqual({ items: [], next: null });
  const short = alone.id.slice(0, 8);
  expect(JSON.stringify(await get(`/runs/${short}`)).replace(short, '00000000')).toBe(
    JSON.stringify(await get('/runs/00000000')),
  );
});

test("a run's page goes on following after a 503, and when someone else resumes the run", async () => {
  const { id } = await client.run('asking', { inputs: { item: 'tea' } });
  const { page, sees, signIn, complaints } = await openConsole(browser, 'about:blank');
  await page.clock.install();
  await page.goto(`${url}/#/runs/${id}`);
  const soon = (locator) =>
    expect.poll(() => page.clock.fastForward(5000).then(() => locator.count()), { interval: 500 }).toBeGreaterThan(0);
  await signIn(key);
  await page.getByLabel('How many for tea?').waitFor();

  await page.route('**/v1/**', (route) => route.fulfill({ status: 503, json: { detail: 'It is too busy.' } }));
  await soon(page.getByText('It is too busy.'));
  await client.cancel(id);
  await page.unroute('**/v1/**');
  await soon(page.getByRole('status').getByText('cancelled'));
  expect(await page.getByText('It is too busy.').count()).toBe(0);

  // The run ends again before the page next looks.
  await page.clock.pauseAt(await page.evaluate(() => Date.now() + 1000));
  await client.resume(id, { from: 'ask' });
  await client.wait(id, { onQuestion: () => 4711 });
  await page.clock.resume();
  await soon(page.getByRole('status').getByText('completed'));
  await page.locator('.timeline a', { hasText: 'ask' }).last().click();
  await sees('4711');
  expect(complaints).toEqual([]);
  await page.close();
});
