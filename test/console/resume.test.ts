import { expect, onTestFinished, test } from 'vitest';
import { user } from '../support/cli.ts';
import { tempFolder } from '../support/folders.ts';
import { site } from '../support/site.ts';
import { inARow, workflowFiles } from '../support/workflows.ts';
import { barriersOn, openConsole, startBrowser, startServing } from './page.ts';

const paying = workflowFiles({
  finally: 'sign_out',
  nodes: {
    ...inARow({
      nap: { type: 'wait', for: '${variables.nap}' },
      pay: { name: 'Pay', exec: async () => void (await Http.post(`${dictionary.site}/pay`, '')) },
      confirm: { name: 'Confirm', type: 'ask', question: 'Did it arrive?' },
      look: { name: 'Look', run: () => Promise.reject(new Error('The portal is down.')), instructions: 'Look.' },
    }),
    sign_out: { name: 'Sign Out', exec: () => undefined },
  },
});

test('the console says that nothing runs a killed run, where a run would go on, and why it has failed', async () => {
  const portal = await site();
  const folder = tempFolder(Object.fromEntries(Object.entries(paying).map(([file, text]) => [`paying/${file}`, text])));
  const me = user({ STEPWRIGHT_MODEL: '' });
  const killed = me.start(['run', `${folder}/paying`, '--input', `site=${portal.url}`, '--input', 'nap=3s']);
  await expect.poll(() => killed.output.stderr, { interval: 10 }).toContain('▸ nap');
  killed.child.kill('SIGKILL');
  await killed.done;

  const [{ url, key, stop }, { browser, close }] = await Promise.all([
    startServing(folder, { STEPWRIGHT_HOME: me.home }),
    startBrowser(),
  ]);
  onTestFinished(() => Promise.all([close(), stop()]));
  const { page, button, link, sees, signIn, complaints } = await openConsole(
    browser,
    `${url}/#/runs/${killed.runId()}`,
  );
  await signIn(key);
  await sees('Nothing is running this run.');
  await button('Resume…').click();
  await button('Resume').click();
  await page.getByLabel('Did it arrive?').waitFor();

  await button('Cancel').click();
  await button('Cancel the run').click();
  await button('Resume…').click();
  const from = page.getByLabel('From', { exact: true });
  expect([await from.inputValue(), await page.getByRole('dialog').getByRole('alert').count()]).toEqual(['confirm', 0]);
  await from.selectOption('nap');
  await sees('This leads to Pay again.');
  await from.selectOption('pay');
  await sees('Pay has already acted in this run.');
  expect(await barriersOn(page)).toEqual([]);
  await from.selectOption('confirm');
  await button('Resume').click();
  await page.getByLabel('Did it arrive?').fill('yes');
  await button('Answer').click();

  await link(/step \d+, Look/).click();
  await page.locator('.failure', { hasText: 'The portal is down.' }).waitFor();
  expect(await page.locator('.notice.bad strong').first().innerText()).toBe('The portal is down.');
  expect([portal.hits('/pay').length, complaints]).toEqual([1, []]);
});
