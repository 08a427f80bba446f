import fs from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { openApi } from '../api/server.ts';
import { tempFolder } from '../support/folders.ts';
import { site } from '../support/site.ts';
import { barriersOn, openConsole, startBrowser } from './page.ts';

const { url, key, keys, client, call, profileWith } = await openApi();
const { browser, close } = await startBrowser();
afterAll(close);

/** The record of the run that the console has gone to, once that has ended. */
async function shownRun(page) {
  await page.waitForURL(/#\/runs\//);
  return client.wait(/runs\/([\w-]+)/.exec(page.url())[1]);
}

test('the form files what is on the disk now, asks before the same again, and forgets it all at Sign out', async () => {
  const profile = await profileWith({ PIN: '4711-secret' });
  const file = `${tempFolder({ 'März.csv': 'first' })}/März.csv`;
  const { page, button, link, sees, signIn, complaints } = await openConsole(
    browser,
    `${url}/#/workflows/filing/start`,
  );
  const starts = [];
  page.on('response', (response) => response.url().endsWith('/filing/runs') && response.ok() && starts.push(response));
  await signIn(key);
  await button('Start').click();
  await sees('The run would look for the file rows.csv');

  await page.getByLabel('file', { exact: true }).setInputFiles(file);
  await page.getByLabel('codes').fill('007\r\n\r\n[b] 8 \r\n');
  await sees('It has 2 items.');
  await page.getByLabel('id, row 1').evaluate((cell) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData('text/plain', 'Amount\tID\r\n12.50\t001\r\n1,5\t"C ""2"""\r\n');
    cell.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }));
  });
  await page.getByLabel('id, row 3').fill('gone');
  await button('Remove row 3').click();
  await page.getByLabel('Profile').selectOption(profile);
  await button('Start').click();
  await sees('Row 2: amount must be number');
  expect(await barriersOn(page)).toEqual([]);

  fs.writeFileSync(file, 'corrected');
  await page.getByLabel('amount, row 2').fill('1.5');
  await button('Start').click();
  const first = await shownRun(page);
  const claims = [
    { id: '001', amount: 12.5 },
    { id: 'C "2"', amount: 1.5 },
  ];
  expect(first).toMatchObject({
    result: 'corrected',
    profile,
    dictionary: { file: 'März.csv', codes: ['007', '[b] 8'], claims },
  });

  await page.goBack();
  await button('Start').dblclick();
  await page
    .getByRole('alert')
    .getByRole('link', { name: first.id.slice(0, 8) })
    .waitFor();
  expect([starts.length, await barriersOn(page)]).toEqual([1, []]);
  await button('Start anyway').click();
  expect((await shownRun(page)).id).not.toBe(first.id);

  // Other content under the same name is no repeat. A file that is gone is not sent from memory.
  await page.goBack();
  fs.rmSync(file);
  await button('Start').click();
  await sees('März.csv cannot be read.');
  fs.writeFileSync(file, 'third');
  await page.getByLabel('Other uploads').setInputFiles(file);
  await button('Start').click();
  expect((await shownRun(page)).result).toBe('third');

  await link('Run again').click();
  await button('Edit as JSON').click();
  expect(JSON.parse(await page.getByLabel('claims').inputValue())).toEqual(claims);
  await sees('such as [{"id":"text","amount":12.5}]');
  await page.getByLabel('size').fill('3');
  await button('Start').click();
  expect(await shownRun(page)).toMatchObject({
    result: 'third',
    profile,
    dictionary: { ...first.dictionary, size: 3 },
  });

  await page.goto(`${url}/#/workflows/filing/start`);
  await button('Remove März.csv').waitFor();
  await button('Sign out').click();
  await signIn(key);
  expect([await page.getByLabel('codes').inputValue(), await button('Remove März.csv').count()]).toEqual(['', 0]);
  expect([starts.length, complaints]).toEqual([4, []]);
  await page.close();

  // A key for another workflow cannot copy the file, nor tell that it exists.
  const [{ id: upload }] = (await call(`GET /runs/${first.id}/inputs`)).body.uploads;
  const authorization = `Bearer ${(await keys.create('other', { workflows: ['echo'] })).key}`;
  const refusals = [upload, `none/${upload.split('/')[1]}`].map((id) =>
    call('POST /workflows/echo/runs', { uploads: [id] }, { authorization }),
  );
  const [hidden, absent] = (await Promise.all(refusals)).map(({ body }) => body);
  expect([hidden.status, hidden]).toEqual([400, absent]);
});

test('failed branches are named with their reasons, and only those run again', async () => {
  const [good, bad] = await Promise.all([1, 2].map(() => profileWith({ PIN: '4711-secret' })));
  let locked = bad;
  const vendor = await site({ '/fetch': ({ body }) => (String(body) === locked ? 'no' : 'ok') });
  const fetched = () => vendor.requests.splice(0).map(({ body }) => String(body));
  const inputs = { site: vendor.url, accounts: [good, bad, 'nobody'] };
  const { id } = await client.run('fetching', { inputs });
  expect(fetched().sort()).toEqual([good, bad].sort());

  const { page, button, link, sees, signIn, complaints } = await openConsole(browser, `${url}/#/runs/${id}`);
  const named = () => page.locator('.notice').getByRole('listitem').allInnerTexts();
  await signIn(key);
  await sees('2 of 3 branches failed at step 1, Each Account.');
  await page.locator('.node.failed', { hasText: 'Fetch Invoice' }).getByText('failed in 1 branch').click();
  await sees(`[${bad}]`);
  expect(await named()).toEqual([
    `${bad}, at Fetch Invoice: The account is locked.`,
    expect.stringMatching(/^nobody: .*profile "nobody"/),
  ]);
  expect(await barriersOn(page)).toEqual([]);

  locked = undefined;
  await button('Resume…').click();
  await sees('1 of the 3 branches of Each Account have succeeded, and will not run again.');
  await button('Resume').click();
  await sees('1 of 3 branches failed at step 2');
  await page.locator('.node.visited', { hasText: 'Fetch Invoice' }).waitFor();
  expect(fetched()).toEqual([bad]);

  // With an error edge the run completes, so it cannot be resumed.
  locked = bad;
  const completed = await client.run('fetching-on', { inputs: { ...inputs, accounts: [good, bad] } });
  [locked] = [undefined, fetched()];
  await page.goto(`${url}/#/runs/${completed.id}`);
  await link('Run only the failed ones again').click();
  await button('Start').click();
  expect([(await shownRun(page)).ok, fetched(), complaints]).toEqual([true, [bad], []]);
  await page.close();
});
