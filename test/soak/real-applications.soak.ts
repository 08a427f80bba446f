// Batches against two web applications that other people wrote. What each application holds afterwards is the judge.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { resultsIn } from '../runs/jobs.ts';
import { startDokuWiki } from '../sites/real/dokuwiki.ts';
import { behindNginx } from '../sites/real/nginx.ts';
import { startRedmine } from '../sites/real/redmine.ts';
import { authority } from '../support/authority.ts';
import { prepare } from '../support/engine.ts';
import { taking, to } from '../support/workflows.ts';

const rows = Array.from({ length: Number(process.env.ROWS ?? 20) }, (_, index) => ({
  id: `c${index + 1}`,
  text: `Größe "${index}" <b> & 5 €; ok`,
  // One is large enough to need flow control.
  scan: Buffer.concat([Buffer.from('%PDF-1.4\n'), randomBytes(index === 1 ? 1_500_000 : 5000)]),
}));
const uploads = {
  'rows.csv': `\ufeffID;Text\r\n${rows.map(({ id, text }) => `${id};"${text.replaceAll('"', '""')}"\r\n`).join('')}`,
  ...Object.fromEntries(rows.map(({ id, scan }) => [`${id}.pdf`, scan])),
};

const step = (run, fields) => ({ run, inputs: taking('item'), idempotent: true, timeout: '3m', ...fields });

/** `fill` leads to `submit`, and that to `fetch`, which downloads the row's file again. */
function batchOf(browser, concurrency, { signIn, fill, submit, fetch }) {
  const columns = { id: 'text', text: 'text' };
  const nodes = {
    rows: {
      type: 'batch',
      file: 'uploads/rows.csv',
      columns,
      key: '${item.id}',
      setup: 'sign_in',
      flow: 'fill',
      concurrency,
    },
    sign_in: step(signIn, { inputs: undefined }),
    fill: step(fill, { transitions: to('submit') }),
    submit: step(submit, { idempotent: false, transitions: to('fetch') }),
    fetch: step(fetch),
  };
  return { evidence: 'steps', browser, nodes };
}

async function expectAllDone(workflow, options) {
  const run = await (await prepare(workflow, { ...options, uploads, ownChromium: true })).go();
  const results = resultsIn(await run.download('results.csv'));
  expect(results.map(({ status, reason }) => status + reason)).toEqual(rows.map(() => 'done'));
  expect(run.events.filter(({ type }) => /warning|refused/.test(type))).toEqual([]);
  for (const { id, scan } of rows) expect((await run.download(`${id}.pdf`)).equals(scan), id).toBe(true);
  return run;
}

test('Redmine, behind nginx with a private authority and a client certificate', { timeout: 3_000_000 }, async () => {
  const [redmine, company] = [await startRedmine(), await authority()];
  const [intranet, { cert, key }] = [await behindNginx(redmine.url, company), await company.issue('clerk')];
  const browser = {
    baseURL: intranet.url,
    ca: company.cert,
    clientCertificates: [{ origin: intranet.url, cert, key: '##CLIENT_KEY##' }],
  };
  const workflow = batchOf(browser, 2, {
    signIn: async ({ page }) => {
      await page.goto('/login');
      if (await page.getByRole('link', { name: 'Sign out' }).isVisible()) return;
      await page.getByLabel('Login').fill('##USERNAME##');
      await page.getByLabel('Password').fill('##PASSWORD##');
      await page.getByRole('button', { name: 'Login' }).click();
      await page.getByRole('link', { name: 'Sign out' }).waitFor();
    },
    fill: async ({ page, args: { item } }) => {
      await page.goto('/projects/claims/issues/new');
      await page.getByLabel('Subject').fill(item.id);
      await page.getByLabel('Description').fill(item.text);
      await page.locator('input[type=file]').setInputFiles(`uploads/${item.id}.pdf`);
      await page.locator('input.token[value]').waitFor({ state: 'attached' });
    },
    submit: async ({ page }) => {
      await page.getByRole('button', { name: 'Create', exact: true }).click();
      await page.getByText(/Issue #\d+ created/).waitFor();
    },
    fetch: async ({ page }) => {
      const [download] = await Promise.all([
        page.waitForEvent('download'),
        page.getByTitle('Download').first().click(),
      ]);
      await download.path();
      const listed = await page.request.get('/projects/claims/issues.csv');
      if (!listed.ok()) throw new Error(`The list answered ${listed.status()}.`);
    },
  });
  await expectAllDone(workflow, { site: intranet, credentials: { ...redmine.credentials, CLIENT_KEY: key } });

  const { issues } = await redmine.read('/issues.json?limit=100&include=attachments');
  const held = issues.map(({ subject, description, attachments }) => [
    subject,
    description,
    attachments.map(({ filesize }) => filesize),
  ]);
  expect(held.sort()).toEqual(rows.map(({ id, text, scan }) => [id, text, [scan.length]]).sort());
});

test('DokuWiki', { timeout: 3_000_000 }, async () => {
  const wiki = await startDokuWiki();
  const workflow = batchOf({ baseURL: wiki.url }, 1, {
    signIn: async ({ page }) => {
      await page.goto('/doku.php?do=login');
      await page.getByLabel('Username').fill('##USERNAME##');
      await page.getByLabel('Password').fill('##PASSWORD##');
      await page.getByRole('button', { name: 'Log In' }).click();
      await page.getByText('Logged in as').waitFor();
    },
    fill: async ({ page, args: { item } }) => {
      await page.goto(`/doku.php?id=${item.id}&do=edit`);
      await page.locator('#wiki__text').fill(`${item.text} {{:${item.id}.pdf}}`);
    },
    submit: async ({ page, args: { item } }) => {
      const [manager] = await Promise.all([page.waitForEvent('popup'), page.getByTitle('Add Images').click()]);
      await manager.locator('.qq-upload-button input').setInputFiles(`uploads/${item.id}.pdf`);
      await manager.getByRole('button', { name: 'Upload' }).click();
      await manager.locator('.qq-upload-success').waitFor();
      await manager.close();
      await page.getByRole('button', { name: 'Save' }).click();
      await page.getByText('Last modified').waitFor();
    },
    fetch: async ({ page, args: { item } }) => {
      const link = page.getByRole('link', { name: `${item.id}.pdf` });
      await (await Promise.all([page.waitForEvent('download'), link.click()]))[0].path();
    },
  });
  await expectAllDone(workflow, { site: wiki, credentials: wiki.credentials });

  const read = (file) => fs.readFileSync(`${wiki.data}/${file}`);
  for (const { id, text, scan } of rows) {
    const revisions = String(read(`meta/${id}.changes`))
      .trim()
      .split('\n');
    const held = [String(read(`pages/${id}.txt`)), revisions.length, read(`media/${id}.pdf`).equals(scan)];
    expect(held).toEqual([`${text} {{:${id}.pdf}}`, 1, true]);
  }
});
