import fs from 'node:fs';
import { afterAll, expect, inject, onTestFinished, test } from 'vitest';
import { openApi } from '../api/server.ts';
import { tempFolder } from '../support/folders.ts';
import { barriersOn, openConsole, startBrowser, startServing } from './page.ts';

const api = await openApi();
const { browser, close } = await startBrowser();
afterAll(close);

/** Runs in the console. It lists what is out of the frame, on top of something else, cut short or too small. */
function flawsOfGraph() {
  const frame = document.querySelector('.graph').getBoundingClientRect();
  const zoom = new DOMMatrix(getComputedStyle(document.querySelector('.react-flow__viewport')).transform).a;
  const parts = [...document.querySelectorAll('.node, .marker, .react-flow__edge-text, .react-flow__controls')];
  const boxes = parts.map((part) => [part.textContent, part.getBoundingClientRect()]);
  const texts = [
    ...document.querySelectorAll('.node :is(strong, small, .detail, .badge), .marker, .react-flow__edge-text'),
  ];
  const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const isInside = (box) =>
    box.left >= frame.left && box.right <= frame.right && box.top >= frame.top && box.bottom <= frame.bottom;
  const isCut = (text) => text.scrollWidth > text.clientWidth + 1 || text.scrollHeight > text.clientHeight + 4;
  return [
    ...boxes.filter(([, box]) => !isInside(box)).map(([name]) => `outside: ${name}`),
    ...boxes
      .filter(([, box], at) => boxes.slice(0, at).some(([, other]) => overlap(box, other)))
      .map(([name]) => `covers: ${name}`),
    ...texts
      .filter((text) => parseFloat(getComputedStyle(text).fontSize) * zoom < 11)
      .map((text) => `small: ${text.textContent}`),
    ...[...document.querySelectorAll('.node, .node > *')].filter(isCut).map((text) => `cut: ${text.textContent}`),
  ];
}

const flawsOn = (page) => expect.poll(() => page.evaluate(flawsOfGraph), { timeout: 20_000 });

test('every example opens whole and legible on a laptop and a phone, and Fit View brings that back', async () => {
  const served = inject('sharedStack') ? api : await startServing('workflows', { STEPWRIGHT_HOME: tempFolder() });
  if (served !== api) onTestFinished(served.stop);
  const names = fs.readdirSync('workflows');
  const examples = (await Array.fromAsync(served.client.workflows())).filter(({ name }) => names.includes(name));
  expect(examples.length).toBe(served === api ? 4 : names.length);

  const { page, button, signIn, complaints } = await openConsole(browser, served.url);
  await signIn(served.key);
  for (const viewport of [
    { width: 1280, height: 720 },
    { width: 360, height: 740 },
  ]) {
    await page.setViewportSize(viewport);
    for (const { name, title, graph } of examples) {
      await page.goto(`${served.url}/#/workflows/${name}`);
      await page.getByRole('heading', { name: title, exact: true }).waitFor();
      await expect.poll(() => page.locator('.node').count()).toBe(graph.nodes.length);
      await flawsOn(page).toEqual([]);
    }
    for (let click = 0; click < 3; click++) await button('Zoom Out').click();
    await flawsOn(page).toContainEqual(expect.stringMatching(/^small/));
    await button('Fit View').click();
    await flawsOn(page).toEqual([]);
  }
  expect(complaints).toEqual([]);
  await page.close();
});

test('what follows a fan-out is drawn after its branches, and each node says what it tests, asks or ends in', async () => {
  const { page, signIn, complaints } = await openConsole(browser, `${api.url}/#/workflows/varied`);
  await signIn(api.key);
  const graph = page.locator('.graph');
  const inOrder = [
    'for each of',
    'Is this claim covered?',
    'after all branches',
    'if ${variables.total} > 100',
    'Shall it be paid?',
  ];
  for (const width of [1360, 360]) {
    await page.setViewportSize({ width, height: 860 });
    await graph.getByText('outcome: too_small').waitFor();
    await graph.getByText('if the browser is lost').waitFor();
    await flawsOn(page).toEqual([]);
    const tops = await Promise.all(inOrder.map(async (text) => (await graph.getByText(text).boundingBox()).y));
    expect(tops).toEqual([...new Set(tops)].sort((a, b) => a - b));
  }
  expect([await barriersOn(page), complaints]).toEqual([[], []]);
  await page.close();
});

test('a failure after a long loop shows with its totals, and figures that cannot be read say so', async () => {
  const { id } = await api.client.run('looping', { inputs: { rows: [1, 2, 3, 4, 5, 6, 7, 8, 9] } });
  expect((await api.call(`GET /runs/${id}/events?type=step.failed&after=2000`)).body.items).toHaveLength(1);
  const { page, button, sees, signIn } = await openConsole(browser, `${api.url}/#/workflows/looping`);
  await page.route('**/stats', (route) => route.fulfill({ status: 400, json: { detail: 'The figures are gone.' } }));
  await signIn(api.key);
  await sees('The figures are gone.');
  expect(await page.getByText('after the first run').count()).toBe(0);

  await page.unroute('**/stats');
  await button('Load the figures again').click();
  await page.locator('.node', { hasText: 'total' }).getByText('1 of 1 failed').waitFor();
  expect(await page.getByRole('row', { name: /^work/ }).innerText()).toMatch(/\s9\s+[\d.]+ m?s\s+0\s+0$/);

  const large = { node: 'total', steps: 450_000, medianMs: 750_000, failures: 120_000, fallbacks: 330_000 };
  await page.route('**/stats', (route) => route.fulfill({ json: { items: [large] } }));
  await page.reload();
  await sees('330,000 of 450,000 fell back');
  await flawsOn(page).toEqual([]);
  await page.close();
});

test('a graph that is too tall opens legibly at its start, and Fit View shows all of it', async () => {
  const workflow = await api.client.workflow('varied');
  const nodes = Array.from({ length: 100 }, (_, n) => ({
    ...workflow.graph.nodes[0],
    ...{ key: `n${n}`, name: `Node ${n}`, edges: n < 99 ? [{ to: `n${n + 1}`, kind: 'next' }] : [] },
  }));
  const { page, button, signIn } = await openConsole(browser, `${api.url}/#/workflows/varied`);
  await page.route('**/v1/workflows/varied', (route) =>
    route.fulfill({ json: { ...workflow, graph: { start: 'n0', nodes } } }),
  );
  await signIn(api.key);
  await page.locator('.node', { hasText: 'Node 0' }).waitFor();
  await flawsOn(page).not.toContainEqual(expect.stringMatching(/^small|^outside: Node 0/));
  await button('Fit View').click();
  await expect.poll(() => page.locator('.node').count()).toBe(100);
  await flawsOn(page).not.toContainEqual(expect.stringMatching(/^outside/));
  await page.close();
});

test('a finger scrolls the page past a graph that is shown whole', async () => {
  const phone = { viewport: { width: 360, height: 600 }, hasTouch: true, isMobile: true };
  const { page, sees, signIn } = await openConsole(browser, `${api.url}/#/workflows/varied`, phone);
  await signIn(api.key);
  await sees('Times and counts appear');
  await flawsOn(page).toEqual([]);
  const devtools = await page.context().newCDPSession(page);
  const touch = (type, y) => devtools.send('Input.dispatchTouchEvent', { type, touchPoints: y ? [{ x: 180, y }] : [] });
  await touch('touchStart', 550);
  for (let y = 530; y > 300; y -= 20) await touch('touchMove', y);
  await touch('touchEnd');
  await expect.poll(() => page.evaluate(() => scrollY), { timeout: 20_000 }).toBeGreaterThan(100);
  await flawsOn(page).toEqual([]);
  await page.close();
});
