import { afterAll, expect, test } from 'vitest';
import { evidenceId } from '../../shared/storage/evidence.ts';
import { RunStore } from '../../shared/storage/run-store.ts';
import { openApi } from '../api/server.ts';
import { barriersOn, openConsole, startBrowser } from './page.ts';

const { url, key, client, storage } = await openApi();
const { browser, close } = await startBrowser();
afterAll(close);

test("the keys step through a run's pictures or an item's, and only the nearby steps are loaded", async () => {
  const { id } = await client.run('greeting', { evidence: 'steps' });
  const [first] = await Array.fromAsync(client.evidence(id));
  // These make the run long, without the time that its steps would take.
  const { evidence } = new RunStore(storage, id);
  for (let step = 0, now = Date.now(); step < 80; step++)
    await evidence.add({ ...first, id: evidenceId(now, 'root', step), node: `later${step}`, item: undefined });

  const { page, complaints, link, sees, signIn } = await openConsole(browser, `${url}/#/runs/${id}?item=1`);
  const asked = [];
  page.on('request', (request) => asked.push(request.url()));
  const shows = (node) => page.getByRole('img', { name: `The page after ${node}`, exact: true });
  await signIn(key);
  await link('Step through the pictures').click();
  await sees('"Bo"');
  expect(await shows('show').evaluate((image) => image.decode().then(() => image.naturalWidth))).toBe(1280);
  await page.keyboard.press('ArrowRight');
  await sees("getByRole('button', { name: 'Next' })");
  expect(await page.getByRole('list', { name: 'The steps' }).getByRole('button').count()).toBe(2);
  expect(await barriersOn(page)).toEqual([]);

  await link('Show the whole run').click();
  await sees('"Ada"');
  await page.keyboard.press('End');
  for (let step = 79; step > 50; step--) {
    await shows(`later${step}`).waitFor({ state: 'attached' });
    // The keys can outrun a slow server, and the strip then waits at the last step that it has.
    await page.getByRole('button', { name: 'Previous step', disabled: false }).waitFor();
    await page.keyboard.press('ArrowLeft');
  }
  await page.reload();
  await shows('later50').waitFor();
  await page.keyboard.press('Home');
  await sees('"Ada"');
  expect(asked.filter((address) => /\/events|cursor=/.test(address))).toEqual([]);
  expect(complaints).toEqual([]);
});
