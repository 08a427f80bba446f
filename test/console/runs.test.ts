import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { afterAll, expect, inject, test } from 'vitest';
import { openApi } from '../api/server.ts';
import { rowsFile, rowsSite } from '../support/rows.ts';
import { barriersOn, openConsole, startBrowser } from './page.ts';

const { url, key, keys, client, call } = await openApi();
const { browser, close } = await startBrowser();
afterAll(close);

test('a run is started, watched, answered, inspected and resumed', async () => {
  const { page, response, complaints, button, link, sees, signIn } = await openConsole(
    browser,
    `${url}/#/workflows/watched/start`,
  );
  expect(response.headers()['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';(?!.*unsafe)/);
  await signIn(key);
  await page.getByLabel('item').fill('Zoë');
  await page.getByLabel('size').fill('large');
  await page
    .getByLabel('Uploads')
    .setInputFiles({ name: 'größe.txt', mimeType: 'text/plain', buffer: Buffer.from('Maß') });
  await button('Start').click();
  await sees('must be integer');
  expect(await barriersOn(page)).toEqual([]);
  await page.getByLabel('size').fill('2');
  await button('Start').click();

  await page.locator('.node.current', { hasText: 'ask' }).waitFor();
  await page.getByLabel('How many for Zoë?').fill('7');
  const shown = page.getByRole('img', { name: 'The picture that goes with the question' });
  await expect.poll(() => shown.evaluate((canvas) => canvas.width)).toBe(1280);
  expect(await barriersOn(page)).toEqual([]);
  await page.keyboard.press('Enter');
  await page.locator('.node.failed', { hasText: 'Order it' }).click();
  expect(await page.locator('.react-flow__edge.walked').count()).toBe(2);
  await button('Enlarge the screenshot').click();
  const picture = page.getByRole('dialog').getByRole('img');
  expect(await picture.evaluate((image) => image.decode().then(() => image.naturalWidth))).toBeGreaterThan(600);
  await page.keyboard.press('Escape');

  await page.reload();
  await page.locator('.failure', { hasText: 'There are none left.' }).waitFor();
  expect(await barriersOn(page)).toEqual([]);
  await link('Files').click();
  const [download] = await Promise.all([page.waitForEvent('download'), button('größe.txt').click()]);
  expect(fs.readFileSync(await download.path(), 'utf8')).toBe('Maß');

  await button('Resume…').click();
  await page.getByLabel('From', { exact: true }).selectOption('done');
  await button('Resume').click();
  await page.getByRole('status').getByText('completed').waitFor();
  expect(await client.get(/runs\/([^?]+)/.exec(page.url())[1])).toMatchObject({ result: 7, variables: { size: 2 } });
  expect((await call('GET /workflows/watched/stats')).body.items).toContainEqual(
    expect.objectContaining({ node: 'order', steps: 1, failures: 1, fallbacks: 0 }),
  );
  expect(complaints).toEqual([]);
  await page.close();
});

test('a wrong key, a lost connection and a revoked key say so, and keep what was typed', async () => {
  const own = await keys.create('brief');
  const { id } = await client.run('asking', { inputs: { item: 'tea' } });
  const { page, complaints, button, link, sees, signIn } = await openConsole(
    browser,
    `${url}/#/runs?workflow=asking&status=waiting`,
  );
  await signIn('wrong');
  await page.getByRole('alert').getByText('This key').waitFor();
  expect(await barriersOn(page)).toEqual([]);
  await signIn(own.key);
  await link(id.slice(0, 8)).waitFor();
  expect(await barriersOn(page)).toEqual([]);
  await page.locator(`a[href$="${id}"]`).click();

  const answer = page.getByLabel('How many for tea?');
  await answer.fill('12');
  await page.context().setOffline(true);
  await button('Answer').click();
  await sees('The connection is lost.');
  await keys.revoke(own.id);
  await page.context().setOffline(false);
  await sees('The key is no longer accepted.');
  await signIn(key);
  await answer.waitFor();
  expect(await answer.inputValue()).toBe('12');

  await button('Cancel').click();
  await button('Cancel the run').click();
  await page.getByRole('status').getByText('cancelled').waitFor();
  expect(complaints).toEqual([]);
  await page.close();
});

test('a view that cannot be drawn says so, and the others still work', async () => {
  const { page, link, sees, signIn } = await openConsole(browser, url);
  await page.route('**/v1/workflows', (route) => route.fulfill({ json: { items: [{ name: 'odd' }], next: null } }));
  await signIn(key);
  await sees('The console cannot show this page.');
  await link('Runs').click();
  await page.getByRole('heading', { name: 'Runs' }).waitFor();
  expect(await page.getByRole('alert').count()).toBe(0);
  await page.close();
});

test('settings can be changed under serve, and not in a stack', async () => {
  const { page, signIn } = await openConsole(browser, `${url}/#/workflows/watched/nodes/order`);
  await signIn(key);
  const isDeployed = inject('sharedStack') !== undefined;
  expect(await page.getByLabel('Instructions').isDisabled()).toBe(isDeployed);
  await page.locator('.cm-content').waitFor();
  const shown = ['A deployed workflow is read-only', 'Add a node'].map((text) => page.getByText(text).isVisible());
  expect(await Promise.all(shown)).toEqual([isDeployed, !isDeployed]);
  expect((await call('PATCH /workflows/watched/source', { edits: [] })).status).toBe(isDeployed ? 409 : 200);
  const { revision } = (await call('GET /workflows/watched/nodes/order')).body;
  expect((await call('PATCH /workflows/watched/nodes/order', { revision, description: 'Orders.' })).body).toMatchObject(
    isDeployed ? { status: 409, detail: expect.stringContaining('read-only') } : { description: 'Orders.' },
  );
  expect((await call('GET /workflows/watched/nodes/none')).status).toBe(404);
  await page.close();
});

test("a batch's items are found, paged, settled and retried", async () => {
  const site = await rowsSite();
  const tag = randomUUID().slice(0, 8);
  const ids = ['fine', 'down', 'lost', 'lost-too', ...Array.from({ length: 110 }, (_, n) => `bad-${n}`)];
  const uploads = [{ name: 'rows.csv', content: rowsFile(ids.map((name) => `${name}.${tag}`)) }];
  const [{ id }, pictured] = await Promise.all([
    client.run('rows', { inputs: { site: site.url }, uploads }),
    client.run('pictured'),
  ]);
  const { page, complaints, button, link, sees, signIn } = await openConsole(browser, `${url}/#/runs`);
  await signIn(key);
  await page.getByLabel('Needs attention').click();
  const row = page.getByRole('row', { name: id.slice(0, 8) });
  expect(await row.innerText()).toMatch(/needs attention\s+1 done\s+110 rejected\s+1 failed\s+2 unknown/);
  await row.getByRole('link').click();

  const lines = () => page.locator('.items td:first-child').allInnerTexts();
  await button('Last').click();
  await expect.poll(async () => (await lines()).at(-1)).toBe('116');
  await link('110 rejected').click();
  await sees('1 to 50 of 110');
  await button('Later').click();
  await expect.poll(async () => (await lines())[0]).toBe('57');
  await link('114 in all').click();
  await page.getByLabel('Search the items').fill('LOST');
  await expect.poll(lines).toEqual(['5', '6']);

  await link(`lost.${tag}`).click();
  await button('It is on the site…').waitFor();
  expect(await barriersOn(page)).toEqual([]);
  await button('It is on the site…').click();
  await button('Mark as done').click();
  await link('2 done').waitFor();
  await link(`lost-too.${tag}`).click();
  await button('It is not on the site…').click();
  await button('Free it').click();
  await link('2 failed').waitFor();

  site.mend();
  await button('Retry…').click();
  await button('Retry').click();
  await link(`run ${id.slice(0, 8)}`).waitFor();
  await expect.poll(() => page.locator('.items .badge').allInnerTexts()).toEqual(['done', 'done']);
  expect(await lines()).toEqual(['4', '6']);

  await page.goto(`${url}/#/runs/${pictured.id}`);
  await link('<b>Zoë</b>').click();
  await button('Enlarge the screenshot').waitFor();
  expect(complaints).toEqual([]);
});

test('a rehearsal is started from the form, and is named as one', async () => {
  const { page, button, sees, signIn } = await openConsole(browser, `${url}/#/workflows/watched/start`);
  await signIn(key);
  await page.getByLabel('item').fill('Ada');
  await page.getByLabel('Rehearse only').check();
  await button('Rehearse').click();
  await sees('This is a rehearsal.');
  const id = /runs\/([\w-]+)/.exec(page.url())[1];
  expect(await client.wait(id, { onQuestion: () => 1 })).toMatchObject({ isRehearsal: true, outcome: 'rehearsed' });
  await page.goto(`${url}/#/runs`);
  await sees('rehearsal completed');
});
