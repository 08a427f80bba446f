// Tests addresses and requests. The browser's routes serve the built console and a mock API, so no server starts.
import { afterAll, expect, test } from 'vitest';
import { formSchema } from '../../shared/workflow/parse/editor-schema.ts';
import { openConsole, startBrowser } from './page.ts';

const { browser, close } = await startBrowser();
afterAll(close);

const origin = 'https://console.test';
const odd = 'a/b %?+&#é';
const [oddInPath, oddInQuery] = ['a%2Fb%20%25%3F%2B%26%23%C3%A9', 'a%2Fb+%25%3F%2B%26%23%C3%A9'];
const node = { key: odd, name: 'Odd node', type: 'output', edges: [], scripted: false, model: 'never' };
const nodes = { [odd]: { type: 'output', description: 'On disk.' } };
const workflowNamed = (name) => ({
  ...{ name, title: name, version: '1', editable: true, triggers: [], entries: [], inputs: null },
  graph: { start: odd, nodes: [node] },
});
const runWithId = (id) => ({
  ...{ id, workflow: odd, version: '1', status: 'waiting', ok: null, createdAt: '2026-01-01', linked: [] },
  ...{ result: null, response: null, variables: {}, dictionary: {}, files: [], steps: [{ node: odd, ms: 1 }] },
  questions: [{ id: 'q', text: 'How many?', expiresAt: '2026-01-02' }],
});

const access = { name: 'Ada', role: 'admin', workflows: null, profiles: null, can: ['read', 'operate', 'edit'] };

function mockResponse([kind, name, part]) {
  if (kind === 'me') return access;
  if (kind === 'workflow-schema') return formSchema();
  if (name === undefined) return { items: [kind === 'runs' ? runWithId('r1') : workflowNamed(odd)] };
  if (part === 'stats' || part === 'events') return { items: [] };
  if (part === 'source') return { file: 'workflow.yaml', value: { nodes }, files: [], problems: [], readOnly: null };
  return kind === 'runs' ? runWithId(name) : workflowNamed(name);
}

/** `api.requests` lists the API calls. `api.intercept`, when set, handles them in place of the mock. */
async function openWithMockApi(address) {
  const opened = await openConsole(browser, 'about:blank');
  const { page } = opened;
  const api = { requests: [], intercept: undefined };
  await page.route('**/*', (route) => {
    const { pathname, search } = new URL(route.request().url());
    if (!pathname.startsWith('/v1/'))
      return route.fulfill({ path: `dist${pathname === '/' ? '/console/index.html' : pathname}` });
    api.requests.push(`${route.request().method()} ${pathname.slice(3)}${search}`);
    if (api.intercept) return api.intercept(route);
    return route.fulfill({ json: mockResponse(pathname.split('/').slice(2).map(decodeURIComponent)) });
  });
  await page.clock.install();
  await page.goto(`${origin}/${address}`);
  await opened.signIn('the-key');
  await opened.button('Sign out').waitFor();
  const hash = () => page.evaluate(() => location.hash);
  const isAt = (address, title) =>
    expect.poll(async () => [await hash(), await page.title()]).toEqual([address, `${title} · Stepwright`]);
  return { ...opened, api, isAt };
}

test('every address opens its view and stays as it was typed', async () => {
  const { page, complaints, isAt } = await openWithMockApi('#/runs/r1?tab=data&key=ignored');
  await isAt('#/runs/r1?tab=data&key=ignored', 'Run r1');
  // Neighbours have different titles, so that no check can pass on the view before it.
  for (const [address, title, section] of [
    ['#/', 'Workflows', 'Workflows'],
    ['#/nowhere', 'Not found'],
    ['#/workflows/', 'Workflows', 'Workflows'],
    ['#/Runs', 'Not found'],
    ['#runs', 'Runs', 'Runs'],
    ['#/%', 'Not found'],
    ['#//runs//r2/more', 'Run r2', 'Runs'],
    [`#/workflows/${oddInPath}`, odd, 'Workflows'],
    ['#/workflows/100%', '100%', 'Workflows'],
    ['#/workflows/a%20b%/unknown', 'a b%', 'Workflows'],
    ['#/workflows/a+b&c#d', 'a+b&c#d', 'Workflows'],
    ['#/workflows/%2541%252F%2525', '%41%2F%25', 'Workflows'],
    ['#/workflows/w/start/more', 'Start a run', 'Workflows'],
    ['#/workflows/w/nodes/start', 'w', 'Workflows'],
    ['#/runs?workflow=%&status=unknown', 'Runs', 'Runs'],
  ]) {
    await page.evaluate((hash) => (location.hash = hash), address);
    await isAt(address, title);
    const current = await page.locator('.masthead [aria-current=page]').allTextContents();
    expect(current, address).toEqual(section ? [section] : []);
  }
  expect([await page.getByLabel('Workflow', { exact: true }).inputValue(), complaints]).toEqual(['%', []]);
  await page.close();
});

test('links and filters write exact addresses, and back and forward return to them', async () => {
  const { page, complaints, link, isAt } = await openWithMockApi('');
  const focused = () => page.evaluate(() => document.activeElement.tagName);
  const workflow = `#/workflows/${oddInPath}`;
  await link(odd).click();
  await isAt(workflow, odd);
  expect(await focused()).toBe('MAIN');
  await page.locator('.node').click();
  await isAt(`${workflow}/nodes/${oddInPath}`, odd);
  await page.getByLabel('Description').fill('A draft.');
  await link('Start a run').click();
  await isAt(`${workflow}/start`, 'Start a run');
  await page.goBack();
  expect(await page.getByLabel('Description').inputValue()).toBe('A draft.');

  await link('Its runs').click();
  await isAt(`#/runs?workflow=${oddInQuery}`, 'Runs');
  await page.getByLabel('Status').selectOption('waiting');
  await isAt(`#/runs?workflow=${oddInQuery}&status=waiting`, 'Runs');
  await page.getByLabel('Workflow', { exact: true }).selectOption('');
  await isAt('#/runs?status=waiting', 'Runs');
  await page.getByLabel('Status').selectOption('');
  await isAt('#/runs', 'Runs');
  await link('r1').click();
  await page.locator('.timeline a').click();
  await isAt('#/runs/r1?step=1', 'Run r1');
  expect(await focused()).toBe('A');
  await link('Files').click();
  await link('Files').click();
  await page.goBack();
  await isAt('#/runs/r1?step=1', 'Run r1');
  await page.goForward();
  await isAt('#/runs/r1?tab=files', 'Run r1');
  await link('Steps').click();
  await isAt('#/runs/r1', 'Run r1');
  expect([await link('Stepwright').getAttribute('href'), complaints]).toEqual(['#/', []]);
  await page.close();
});

test('an answer is sent once, and is not kept to be sent when the connection returns', async () => {
  const { page, api, sees, button } = await openWithMockApi('#/runs/r1');
  await page.getByLabel('How many?').fill('7');
  api.intercept = (route) => route.abort();
  await page.evaluate(() => {
    dispatchEvent(new Event('offline'));
    for (let click = 0; click < 2; click++) document.querySelector('.question button').click();
  });
  await sees('The server does not answer.');
  api.intercept = undefined;
  await page.evaluate(() => dispatchEvent(new Event('online')));
  await expect
    .poll(() => page.clock.fastForward(5000).then(() => page.getByText('The connection is lost.').count()))
    .toBe(0);
  expect(api.requests.filter((request) => request.startsWith('POST'))).toEqual(['POST /runs/r1/answer']);
  expect(await button('Answer').isEnabled()).toBe(true);
  await page.close();
});

test('a hidden tab polls, an error stays during a retry, and leaving aborts the request', async () => {
  const { page, api, link, sees, button } = await openWithMockApi('#/runs');
  const advanceUntil = (check) => expect.poll(() => page.clock.fastForward(5000).then(check)).toBeTruthy();
  await link('r1').waitFor();
  api.requests.length = 0;
  await page.evaluate(() => {
    for (const value of ['visible', 'hidden']) {
      Object.defineProperty(document, 'visibilityState', { value, configurable: true });
      document.dispatchEvent(new Event('visibilitychange', { bubbles: true }));
    }
  });
  api.intercept = (route) => route.abort();
  await advanceUntil(() => page.getByText('The connection is lost.').count());
  expect([await link('r1').count(), new Set(api.requests)]).toEqual([1, new Set(['GET /runs'])]);

  await page.getByLabel('Status').selectOption('failed');
  await advanceUntil(() => button('Try again').count());
  expect(await link('r1').count()).toBe(0);
  const unanswered = [];
  api.intercept = (route) => unanswered.push(route.request());
  await advanceUntil(() => unanswered.length);
  await page.clock.runFor(50);
  expect(await button('Try again').count()).toBe(1);

  api.intercept = undefined;
  await link('Workflows').click();
  await sees('1 node');
  await expect.poll(() => unanswered[0].failure()).toEqual({ errorText: 'net::ERR_ABORTED' });
  await page.close();
});

test('events continue after a lost connection without repeats, and signing out drops all data', async () => {
  const { page, api, button, sees, signIn } = await openWithMockApi('#/nowhere');
  const logs = [1, 2].map((seq) => ({ seq, type: 'log.info', text: `line ${seq}` }));
  await page.route('**/events?*', (route) => {
    const { searchParams } = new URL(route.request().url());
    const event = !searchParams.has('cursor') && logs[searchParams.get('after')];
    return event ? route.fulfill({ json: { items: [event], next: 'more' } }) : route.abort();
  });
  await page.evaluate(() => (location.hash = '#/runs/r1?step=1'));
  await expect
    .poll(() => page.clock.fastForward(3000).then(() => page.locator('.lines li').allTextContents()))
    .toEqual(['line 1', 'line 2']);

  await button('Sign out').click();
  api.intercept = () => undefined;
  await page.route('**/v1/me', (route) => route.fulfill({ json: access }));
  await signIn('another-key');
  await sees('Loading…');
  expect(await page.locator('.timeline').count()).toBe(0);
  await page.close();
});
