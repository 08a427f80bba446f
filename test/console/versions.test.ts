import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { tempFolder, writeFiles } from '../support/folders.ts';
import { inARow, output, workflowFiles } from '../support/workflows.ts';
import { barriersOn, openConsole, startBrowser, startServing } from './page.ts';

const working = workflowFiles({ nodes: inARow({ fetch_it: () => ({}), done: output }) });
const failing = workflowFiles({ nodes: inARow({ send_it: () => Promise.reject(new Error('<b>No</b>')) }) });

test('a run is drawn on its own version, which can be compared and restored', async () => {
  const home = tempFolder();
  const folder = `${home}/workflows/job`;
  writeFiles(folder, working);
  const [{ url, key, client, stop }, { browser, close }] = await Promise.all([
    startServing(`${home}/workflows`, { STEPWRIGHT_HOME: home }),
    startBrowser(),
  ]);
  onTestFinished(() => Promise.all([stop(), close()]));
  const good = await client.run('job');
  writeFiles(folder, failing);
  const bad = await client.run('job');

  const { page, complaints, button, link, sees, signIn } = await openConsole(browser, `${url}/#/runs/${good.id}`);
  await signIn(key);
  await page.locator('.node.visited', { hasText: 'fetch_it' }).waitFor();
  expect(await page.locator('.node', { hasText: 'send_it' }).count()).toBe(0);

  await link('See what changed').click();
  await page.locator('.diff .added', { hasText: '<b>No</b>' }).waitFor();
  const row = ({ version }) => page.getByRole('row', { name: version.slice(0, 8) });
  expect([await row(bad).innerText(), await row(good).innerText()]).toEqual([
    expect.stringMatching(/current.*\b0%\s0 of 1/s),
    expect.stringMatching(/100%\s1 of 1/),
  ]);
  expect(await barriersOn(page)).toEqual([]);
  await page.getByLabel('To', { exact: true }).selectOption(good.version);
  await sees('The two have the same files.');

  const download = page.waitForEvent('download');
  await row(bad).getByRole('button', { name: 'Download' }).click();
  expect((await download).suggestedFilename()).toBe(`job-${bad.version.slice(0, 8)}.zip`);

  await button('Restore').click();
  await button('Restore it').click();
  await sees(`To undo this, restore ${bad.version.slice(0, 8)}`);
  await row(good).getByText('current', { exact: true }).waitFor();
  expect(fs.existsSync(`${folder}/src/scripts/send_it.js`)).toBe(false);
  expect(await client.run('job')).toMatchObject({ ok: true, version: good.version });

  fs.rmSync(folder, { recursive: true });
  await page.goto(`${url}/#/runs/${bad.id}`);
  await page.locator('.node.failed', { hasText: 'send_it' }).waitFor();
  expect(complaints).toEqual([]);
});
