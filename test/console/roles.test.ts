import { randomUUID } from 'node:crypto';
import { afterAll, expect, inject, onTestFinished, test } from 'vitest';
import { callerWith } from '../api/callers.ts';
import { openApi } from '../api/server.ts';
import { startPortal } from '../sites/portal/portal.ts';
import { rowsFile, rowsSite } from '../support/rows.ts';
import { onAnAllowedPort, site } from '../support/site.ts';
import { barriersOn, openConsole, startBrowser } from './page.ts';

const api = await openApi();
const { url, client: admin } = api;
const { browser, close } = await startBrowser();
afterAll(close);

/** `complaints` also gets each request that the console makes and the key does not allow. */
async function signInWith(grant) {
  const caller = await callerWith(api, grant, `${grant.role} <b>${randomUUID().slice(0, 4)}`);
  const opened = await openConsole(browser, url);
  const { page, complaints } = opened;
  onTestFinished(() => page.close());
  page.on('response', (response) => response.status() === 403 && complaints.push(`403 from ${response.url()}`));
  await opened.signIn(caller.key);
  await page.getByRole('banner').getByText(caller.name).waitFor();
  return {
    ...opened,
    caller,
    go: (address) => page.goto(`${url}/#/${address}`),
    shows: (status) => page.getByRole('status').getByText(status, { exact: true }).waitFor(),
    sections: () => page.getByRole('navigation', { name: 'Main' }).getByRole('link').allInnerTexts(),
    /** Every button of the view, apart from the graph's. */
    controls: () => page.locator('main :is(button, a.button):visible:not(.graph *)').allInnerTexts(),
  };
}

/** A run with a question, one with a failed and an unknown row, and one whose page waits for a person. */
async function threeRuns() {
  const portal = await onAnAllowedPort((port) => startPortal({ port, delayMs: 0, hasPuzzle: true }));
  const claims = await rowsSite();
  const uploads = [{ name: 'rows.csv', content: rowsFile([`down ${randomUUID()}`, `lost ${randomUUID()}`]) }];
  const [asking, rows, puzzled] = await Promise.all([
    admin.run('asking', { inputs: { item: 'pens' } }),
    admin.run('rows', { inputs: { site: claims.url }, uploads }),
    admin.run('take-over', { inputs: { portal: portal.url } }),
  ]);
  onTestFinished(() => Promise.allSettled([admin.cancel(asking.id), admin.cancel(puzzled.id)]).then(portal.close));
  return { asking, rows, puzzled, claims };
}

const editing = /Delete|Edit|Save|Add|Connect|Remove|Rename|Restore|New|Record|Script|Propose|Who did/;
const acting = new RegExp(`Start|Answer|Cancel|Resume|Retry|again|Take|It is|Done|Give up|${editing.source}`);
const matching = (controls, pattern) => controls.filter((label) => pattern.test(label));

test('a viewer sees runs, questions and live pages, and no control that acts', async () => {
  const { asking, rows, puzzled } = await threeRuns();
  const { page, go, sees, button, sections, controls, complaints } = await signInWith({ role: 'viewer' });
  expect(await sections()).toEqual(['Workflows', 'Runs']);
  for (const [address, text] of [
    ['workflows', 'Take over'],
    ['workflows/take-over/nodes/sign_in', 'sign-in.js'],
    ['workflows/take-over/versions', 'current'],
    [`runs/${rows.id}?item=1`, 'until an operator has settled it'],
    ['workflows/asking/start', 'Your key does not allow this.'],
    ['runs', 'by tests'],
    ['profiles/any', 'Your key does not allow this.'],
    [`runs/${asking.id}`, 'How many for pens?'],
    ['audit', 'Your key does not allow this.'],
    [`runs/${puzzled.id}`, 'The portal shows a picture puzzle.'],
  ]) {
    await go(address);
    await (text.endsWith('.js')
      ? page.waitForFunction((name) => document.querySelector('.panel')?.textContent.includes(name), text)
      : sees(text));
    expect(matching(await controls(), acting), address).toEqual([]);
  }
  await button('Watch live').click();
  await page.getByRole('img', { name: "The run's page" }).waitFor();
  expect([await barriersOn(page), complaints]).toEqual([[], []]);
});

test('an operator starts, answers, settles, retries, takes over and cancels, and neither edits nor deletes', async () => {
  const { asking, rows, puzzled, claims } = await threeRuns();
  const { page, caller, go, sees, shows, link, button, sections, controls, complaints } = await signInWith({
    role: 'operator',
  });
  const cannotEdit = async () => expect(matching(await controls(), editing), page.url()).toEqual([]);
  expect(await sections()).toEqual(['Workflows', 'Runs']);
  await go('workflows/echo/nodes/main');
  await page.waitForFunction(() => document.querySelector('.panel')?.textContent.includes('main.js'));
  await cannotEdit();
  await link('Start a run').click();
  await button('Start').click();
  await shows('completed');
  await sees(`by ${caller.name}`);
  await cannotEdit();

  await go(`runs/${asking.id}`);
  await page.getByLabel('How many for pens?').fill('7');
  await button('Answer').click();
  await shows('completed');

  await go(`runs/${rows.id}?item=1`);
  await button('It is on the site…').click();
  await button('Mark as done').click();
  claims.mend();
  await button('Retry…').click();
  await button('Retry').click();
  await sees('This run retries');
  await shows('completed');
  expect(claims.sent()).toHaveLength(2);

  await go(`runs/${puzzled.id}`);
  await button('Take the page').click();
  await sees('You have the page');
  await page.keyboard.type('hunter2');
  await cannotEdit();
  await button('Cancel').click();
  await button('Cancel the run').click();
  await shows('cancelled');

  const entriesOf = async () => (await Array.fromAsync(admin.audit())).filter(({ by }) => by.name === caller.name);
  expect((await entriesOf()).reverse().map(({ action, run }) => [action, run])).toEqual([
    ['answer', asking.id],
    ['settle', rows.id],
    ['retry', rows.id],
    ['takeover', puzzled.id],
    ['cancel', puzzled.id],
  ]);
  expect(complaints).toEqual([]);
});

test('an admin sets a credential that a run sends, deletes the run, and finds both in the log', async () => {
  const portal = await site({ '/': () => 'ok' });
  const [profile, pin] = [randomUUID(), 'pin "ü" 24680'];
  const { page, caller, go, sees, link, button, sections, complaints } = await signInWith({ role: 'admin' });
  const bodies = [];
  page.on(
    'response',
    (response) =>
      void response.text().then(
        (text) => bodies.push(text),
        () => undefined,
      ),
  );
  expect(await sections()).toEqual(['Workflows', 'Runs', 'Credentials', 'Audit log']);
  await go('workflows/echo/nodes/main');
  await (inject('sharedStack')
    ? sees('read-only')
    : page
        .getByRole('button', { name: /^Remove/ })
        .first()
        .waitFor());
  await link('Credentials').click();
  await page.getByLabel('New profile').fill(profile);
  expect(await barriersOn(page)).toEqual([]);
  await button('Set its credentials').click();

  const field = (name) => page.getByLabel(name, { exact: true });
  for (const [key, value, origins] of [
    ['site', portal.url, ''],
    ['SPARE', 'unused', ''],
    ['PIN', 'an older one', portal.url],
  ]) {
    await field('Key').fill(key);
    await field('Value').fill(value);
    await field('Origins').fill(origins);
    await button('Save').click();
    await sees(`Saved ${key.toUpperCase()}.`);
  }
  const row = (key) => page.getByRole('listitem').filter({ has: page.getByText(key, { exact: true }) });
  await row('PIN').getByRole('button', { name: 'Replace' }).click();
  expect([await field('Value').inputValue(), await field('Origins').inputValue()]).toEqual(['', portal.url]);
  await field('Value').fill(pin);
  await field('Kind').selectOption('totp');
  await button('Save').click();
  await sees('The value is not a TOTP seed.');
  expect(await barriersOn(page)).toEqual([]);
  await field('Kind').selectOption('secret');
  await button('Save').click();
  await sees('Saved PIN.');
  await row('SPARE').getByRole('button', { name: 'Remove…' }).click();
  await button('Remove it').click();
  await row('SPARE').waitFor({ state: 'detached' });
  expect(await admin.credentials(profile)).toContainEqual({
    key: 'PIN',
    totp: false,
    plain: false,
    origins: [portal.url],
  });
  expect(await field('Value').inputValue()).toBe('');

  const { id } = await caller.client.run('payers', { inputs: { payers: [profile] }, profile });
  expect(portal.hits('/').map(({ body }) => String(body))).toEqual([pin]);
  await go(`runs/${id}`);
  await sees(`by ${caller.name} · profile ${profile}`);
  await button('Delete…').click();
  await button('Delete the run').click();
  await page.getByRole('heading', { name: 'Runs' }).waitFor();
  await expect(admin.get(id)).rejects.toMatchObject({ status: 404 });

  await link('Audit log').click();
  const entries = page.getByRole('row').filter({ hasText: caller.name }).locator('td:nth-child(3)');
  await expect
    .poll(() => entries.allInnerTexts())
    .toEqual(['Deleted the run', 'Removed SPARE', 'Set PIN', 'Set PIN', 'Set SPARE', 'Set SITE']);
  expect(await barriersOn(page)).toEqual([]);
  await field('Action').selectOption('Deletions');
  await expect.poll(() => entries.allInnerTexts()).toEqual(['Deleted the run']);
  expect(bodies.filter((text) => text.includes('pin') && text.includes('" 24680'))).toEqual([]);
  expect(complaints).toEqual([]);
});

test("a workflow's key sees nothing of the others, and one that has expired says so", async () => {
  const [own, other] = [await admin.run('echo'), await admin.run('prüfung files')];
  const { page, go, sees, button, signIn, sections, complaints } = await signInWith({
    role: 'admin',
    workflows: ['echo'],
  });
  await sees('limited admin');
  await page.locator('.tiles').waitFor();
  expect([await page.locator('.tiles a').count(), await sections()]).toEqual([1, ['Workflows', 'Runs', 'Audit log']]);
  await go('runs');
  await sees(own.id.slice(0, 8));
  expect(await page.locator('main').textContent()).not.toContain('prüfung');
  await go(`runs/${other.id}`);
  await sees('There is no run');
  await go(`runs/${other.id.slice(0, 8)}`);
  await sees(`There is no run "${other.id.slice(0, 8)}"`);
  expect(complaints).toEqual([]);

  await button('Sign out').click();
  await signIn((await callerWith(api, { expiresAt: '2020-01-01T00:00:00.000Z' })).key);
  await sees('The key expired at 2020-01-01');
});
