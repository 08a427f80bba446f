// Follows docs/tutorial.md, block by block, and does in the console what its list says.
import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { barriersOn, startBrowser } from '../console/page.ts';
import { linkOf, recorderAt } from '../console/recording.ts';
import * as pages from '../sites/portal/pages.ts';
import { account, startPortal } from '../sites/portal/portal.ts';
import { repository, user } from '../support/cli.ts';
import { filesUnder, writeFiles } from '../support/folders.ts';

const tutorial = fs.readFileSync(`${repository}/docs/tutorial.md`, 'utf8');

async function recordFirstRow(link) {
  const { browser, close } = await startBrowser();
  onTestFinished(close);
  const { page, copy, complaints, button, sees, click, fill, point, reaches, step } = await recorderAt(browser, link);
  const named = (name) => (expect(tutorial).toContain(`**${name}**`), name);
  const press = (name) => click(copy.getByRole('button', { name }));
  const shows = (address, html) => Promise.all([reaches(address), copy.setContent(html)]);
  const draft = { id: 'T-1001', member: '004217', date: '2026-01-15', amount: '120.50' };

  expect(tutorial).toContain(`\`${account.username}\`, with the password \`${account.password}\``);
  await shows(/login$/, pages.signIn());
  expect(page.url()).not.toContain('key=');
  await fill(copy.getByLabel('User name'), account.username);
  await fill(copy.getByLabel('Password'), account.password);
  await press('Sign in');
  await shows(/\d\/$/, pages.dashboard(account));
  await click(copy.getByRole('link', { name: named('New claim') }));
  await shows(/new$/, pages.memberStep({ token: '' }));
  await fill(copy.getByLabel('Claim number'), draft.id);
  // The step shows while its field still has the focus.
  await step('Claim number').getByText(draft.id).waitFor();
  await click(copy.getByLabel('Member id'));
  await page.getByRole('group', { name: 'The row' }).getByText(draft.member).click();
  await press('Continue');
  await shows(/service\?/, pages.serviceStep({ token: '' }));
  await click(copy.locator('[name=date]'));
  await page.getByRole('dialog').getByLabel('Value').fill(draft.date);
  await button('OK').click();
  await page.getByRole('dialog').waitFor({ state: 'hidden' });
  await fill(copy.getByLabel('Amount'), draft.amount);
  await press('Continue');
  await shows(/service$/, pages.reviewStep({ token: '', draft }));
  await click(copy.getByLabel(named('This claim is correct')));
  await press(named('Submit claim'));
  await shows(/claims$/, pages.result({ id: draft.id, status: 'filed', reference: 'R1001' }));
  await step('Submit claim')
    .getByRole('button', { name: named('This submits') })
    .click();

  await button(named('Review and save…')).click();
  await sees('"submit_claim" submits, but waits for no confirmation');
  await button('Back to the page').click();
  await point(named('Wait for…'), copy.getByRole('heading', { name: named('Claim filed') }));
  await point('Read a value…', copy.getByRole('heading'));
  await step('Read').waitFor();
  await button('Undo').click();
  await step('Read').waitFor({ state: 'hidden' });
  await point(named('Read a value…'), copy.locator('#reference'));
  await step('Read').getByText('R1001').waitFor();
  expect(await barriersOn(page)).toEqual([]);
  await button('Review and save…').click();
  await button(named('Save')).click();
  await sees('The workflow is saved');
  expect(complaints).toEqual([]);
}

test('the tutorial leads from nothing to a recorded batch, a test and a schedule', async () => {
  const { cli, start, cwd, home } = user();
  const read = (file) => fs.readFileSync(path.join(cwd, file), 'utf8');
  fs.cpSync(`${repository}/events`, `${cwd}/events`, { recursive: true });
  let portal;
  const done = [];

  for (const [, prose, language, block] of tutorial.matchAll(/([^]*?)^```(\w+)\n([^]*?)^```$/gm)) {
    const file = [...prose.matchAll(/`([\w/]+\.(?:csv|yaml))`/g)].at(-1)?.[1];
    if (language === 'csv') writeFiles(cwd, { [file]: block });
    else if (language === 'yaml') fs.appendFileSync(path.join(cwd, file), block);
    else if (language === 'text')
      expect(read(file).replace('\ufeff', '').replaceAll('\r', '')).toMatch(
        new RegExp(`^${block.replace('…', '.*')}$`),
      );
    else if (block === 'npm run portal\n') onTestFinished((portal = await startPortal({ delayMs: 0 })).close);
    else {
      const [, line] = /^npm run -s stepwright -- (.*)\n$/.exec(block);
      const args = line.replaceAll('127.0.0.1:4180', new URL(portal.url).host).split(' ');
      done.push(args[0]);
      if (args[0] === 'serve') {
        const { output } = start([...args, '--port', '0']);
        await expect.poll(() => output.stdout + output.stderr).toContain('Serving claims.');
        continue;
      }
      const recording = args[0] === 'record' && start(args);
      if (recording) await recordFirstRow(await linkOf(recording));
      const { code, stdout, stderr } = await (recording ? recording.done : cli(...args));
      expect(code, stdout + stderr).toBe(0);
    }
  }

  expect(done).toEqual(['record', 'run', 'test', 'trigger', 'serve']);
  expect(portal.received.map(({ id, member, date, amount }) => [id, member, date, amount].join())).toEqual([
    'T-1001,004217,2026-01-15,120.50',
    'T-1002,Müller 9,2026-01-17,76.00',
    'T-1003,000358,2026-01-22,310.25',
    'T-1005,000977,2026-02-03,45.00',
  ]);
  expect((await cli('profile', 'list', '--json')).json).toMatchObject([{ key: 'PASSWORD', origins: [portal.url] }]);
  for (const folder of [cwd, home])
    for (const file of filesUnder(folder))
      expect(fs.readFileSync(path.resolve(folder, file)).includes('c0rrect'), file).toBe(false);
});
