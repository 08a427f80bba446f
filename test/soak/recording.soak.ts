// A person records one row on an application that other people wrote, and the workflow then does twenty with no edit.
import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { startBrowser } from '../console/page.ts';
import { linkOf, recorderAt } from '../console/recording.ts';
import { resultsIn } from '../runs/jobs.ts';
import { startDokuWiki } from '../sites/real/dokuwiki.ts';
import { startRedmine } from '../sites/real/redmine.ts';
import { user } from '../support/cli.ts';
import { writeFiles } from '../support/folders.ts';

const [first, ...others] = Array.from({ length: 1 + Number(process.env.ROWS ?? 20) }, (_, index) => ({
  id: `claim${index + 1}`,
  text: `Größe "${index}" <b> & 5 €; ok`,
  priority: ['High', 'Low', 'Normal'][index % 3],
}));
const csvOf = (rows) =>
  `\ufeffID;Text;Priority\r\n${rows.map(({ id, text, priority }) => `${id};"${text.replaceAll('"', '""')}";${priority}\r\n`).join('')}`;

/** Records with a file of one row, runs the printed command with a file of twenty others, and returns its results. */
async function recordAndRun(application, path, doTheJob) {
  const { start, cwd } = user();
  const { browser, close } = await startBrowser();
  onTestFinished(close);
  writeFiles(cwd, { 'rows.csv': csvOf([first]) });
  const recording = start([
    'record',
    'job',
    '--url',
    application.url + path,
    '--file',
    'rows.csv',
    '--allow-host',
    application.host,
  ]);
  const person = await recorderAt(browser, await linkOf(recording));
  await person.copy.goto(application.url + path);
  await doTheJob(person);
  await person.button('Review and save…').click();
  await person.button('Save').click();
  const { code, stdout, stderr } = await recording.done;
  expect(code, stderr).toBe(0);

  writeFiles(cwd, { 'rows.csv': csvOf(others) });
  const run = await start([...stdout.trim().split('\n').at(-1).trim().split(' ').slice(1), '--out', 'out']).done;
  expect(run.code, run.stderr).toBe(0);
  const results = resultsIn(fs.readFileSync(`${cwd}/out/results.csv`, 'utf8'));
  expect(results.map(({ status }) => status)).toEqual(others.map(() => 'done'));
  return results;
}

/** The copy of the page signs in too, to find the places on the later pages. */
async function signIn({ copy, fill, click }, { USERNAME, PASSWORD }, userLabel, buttonName) {
  const [name, word, button] = [
    copy.getByLabel(userLabel),
    copy.getByLabel('Password'),
    copy.getByRole('button', { name: buttonName }),
  ];
  for (const [field, text] of [
    [name, USERNAME],
    [word, PASSWORD],
  ]) {
    await fill(field, text);
    await field.fill(text);
  }
  await click(button);
  await button.click();
  await copy.waitForLoadState();
}

test('DokuWiki', { timeout: 3_000_000 }, async () => {
  const wiki = await startDokuWiki();
  await recordAndRun(wiki, '/doku.php?id=start&do=login', async (person) => {
    const { page, copy, click, fill, point, reaches, step } = person;
    await signIn(person, wiki.credentials, 'Username', 'Log In');
    await reaches(/id=start$/);
    const editor = `${wiki.url}/doku.php?id=${first.id}&do=edit`;
    await page.getByLabel("The page's address").fill(editor);
    await page.keyboard.press('Enter');
    await copy.goto(editor);
    await reaches(/do=edit$/);
    await fill(copy.locator('#wiki__text'), first.text);
    await click(copy.getByRole('button', { name: 'Save' }));
    await copy.goto(await reaches(new RegExp(`id=${first.id}$`)));
    await step('Save').getByRole('button', { name: 'This submits' }).click();
    await copy.reload();
    await copy.locator('.docInfo').evaluate((line) => (line.style.cssText = 'float: right; padding-left: 0'));
    const { x, y, width, height } = await copy.locator('.docInfo').boundingBox();
    await point('Wait for…', { boundingBox: () => ({ x: x + width / 2, y, width, height }) });
    await step('Wait for').getByText('Last modified').waitFor();
  });

  const read = (file) => fs.readFileSync(`${wiki.data}/${file}`, 'utf8');
  for (const { id, text } of [first, ...others])
    expect([read(`pages/${id}.txt`), read(`meta/${id}.changes`).trim().split('\n').length]).toEqual([text, 1]);
});

test('Redmine', { timeout: 3_000_000 }, async () => {
  const redmine = await startRedmine();
  const results = await recordAndRun(redmine, '/projects/claims/issues/new', async (person) => {
    const { page, copy, button, click, fill, point, reaches, step } = person;
    await signIn(person, redmine.credentials, 'Login', 'Login');
    await reaches(/issues\/new$/);
    await fill(copy.getByLabel('Subject'), first.id);
    await fill(copy.getByLabel('Description'), first.text);
    await click(copy.getByLabel('Priority'));
    await page.getByLabel('Options').selectOption({ label: first.priority });
    await button('OK').click();
    await page.getByRole('dialog').waitFor({ state: 'hidden' });
    await click(copy.getByLabel('Subject'));
    await page.keyboard.press('Enter');
    await copy.goto(await reaches(/issues\/1$/));
    await step('Press Enter').getByRole('button', { name: 'This submits' }).click();
    // Only the session that made the issue gets this message.
    const message = '<div class="flash notice" id="flash_notice">Issue <a>#1</a> created.</div>';
    await copy.locator('#content').evaluate((content, html) => content.insertAdjacentHTML('afterbegin', html), message);
    await point('Wait for…', copy.locator('#flash_notice'));
    await point('Read a value…', copy.locator('#flash_notice a'));
    await step('Read').getByText('#1').waitFor();
    await step('Read').getByLabel("The value's name").fill('issue');
  });

  const { issues } = await redmine.read('/issues.json?limit=100&sort=id');
  expect(
    issues.map(({ subject, description, priority }) => ({ id: subject, text: description, priority: priority.name })),
  ).toEqual([first, ...others]);
  expect(results.map(({ issue }) => issue)).toEqual(issues.slice(1).map(({ id }) => `#${id}`));
});
