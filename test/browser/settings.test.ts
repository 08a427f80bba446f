import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { runScript, runWorkflow, valueOf } from '../support/engine.ts';
import { site } from '../support/site.ts';
import { inARow } from '../support/workflows.ts';

test('baseURL, bypassCSP, extraHTTPHeaders, geolocation and permissions apply', async () => {
  const portal = await site({
    '/app/start': (_request, response) => (response.setHeader('content-security-policy', "script-src 'none'"), 'Hi'),
  });
  const browser = {
    baseURL: `${portal.url}/app/`,
    bypassCSP: true,
    extraHTTPHeaders: { 'X-Tenant': '##TENANT##' },
    geolocation: { latitude: 52.5, longitude: 13.4 },
    permissions: ['geolocation'],
  };
  const run = async ({ page }) => {
    const { expect } = require('@playwright/test');
    await page.route('/app/routed', (route) => route.fulfill({ body: 'Routed' }));
    await page.goto('start');
    await expect(page).toHaveURL('/app/start');
    await page.request.get('/api');
    await page.addScriptTag({ content: 'window.hasRun = true' });
    return page.evaluate(async () => {
      const { coords } = await new Promise((...ends) => navigator.geolocation.getCurrentPosition(...ends));
      return [window.hasRun, coords.latitude, await (await fetch('routed')).text()];
    });
  };
  const value = await valueOf(run, { site: portal, workflow: { browser }, credentials: { TENANT: 'north-7' } });
  expect(value).toEqual([true, 52.5, 'Routed']);
  const tenants = ['/app/start', '/api'].map((path) => portal.hits(path)[0].headers['x-tenant']);
  expect(tenants).toEqual(['north-7', 'north-7']);
});

test("an error page is the site's own, even if it is empty, compressed or asks for a password", async () => {
  const answer = (status, headers, body) => (_request, response) => void response.writeHead(status, headers).end(body);
  const portal = await site({
    '/empty': answer(404),
    '/zipped': answer(500, { 'content-encoding': 'gzip' }, gzipSync('Störung')),
    '/locked': answer(401, { 'www-authenticate': 'Basic realm="a"' }, 'Locked'),
    '/gate': (request, response) =>
      request.headers.authorization
        ? 'Inside'
        : answer(401, { 'www-authenticate': 'Basic realm="b"' })(request, response),
  });
  const run = async ({ page, args }) => {
    const open = async (path) => [(await page.goto(args.site + path)).status(), await page.innerText('body')];
    const errors = [await open('/empty'), await open('/zipped'), await open('/locked')];
    await page.context().setHTTPCredentials({ username: 'a', password: 'b' });
    return [...errors, await open('/gate')];
  };
  expect(await valueOf(run, { site: portal })).toEqual([
    [404, ''],
    [500, 'Störung'],
    [401, 'Locked'],
    [200, 'Inside'],
  ]);
});

test('a credential that is bound to an origin is refused as a header for every site', async () => {
  const portal = await site();
  const { error } = await runScript(({ page, args }) => page.goto(args.site), {
    site: portal,
    workflow: { browser: { extraHTTPHeaders: { Authorization: '##KEY##' } } },
    credentials: { KEY: { value: 'only-for-one', origins: [portal.url] } },
  });
  expect([error.message, portal.requests]).toEqual([expect.stringContaining('##KEY## is bound to'), []]);
});

test.for([
  [
    'Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/150.0.0.0 Safari/537.36',
    '"Chromium";v="150", "Google Chrome";v="150", "Not_A Brand";v="99"',
    ['Win32', ['Chromium', 'Google Chrome', 'Not_A Brand']],
  ],
  ['Mozilla/5.0 (Macintosh; Intel Mac OS X 10.15; rv:140.0) Gecko/20100101 Firefox/140.0', undefined, ['MacIntel', []]],
])('the client hints agree with the user agent %s', async ([userAgent, header, seen]) => {
  const portal = await site({
    '/': '<a href="/tab" target="_blank">Tab</a><button onclick="window.open(`/popup`)">Popup</button><iframe src="/frame"></iframe>',
  });
  const run = async ({ page, args }) => {
    await page.goto(args.site);
    for (const opener of ['a', 'button']) {
      const [tab] = await Promise.all([page.context().waitForEvent('page'), page.click(opener)]);
      await tab.waitForLoadState();
    }
    return page.evaluate(async () => {
      await fetch('/fetch');
      return [navigator.platform, navigator.userAgentData.brands.map(({ brand }) => brand)];
    });
  };
  expect(await valueOf(run, { site: portal, workflow: { browser: { userAgent } } })).toEqual(seen);
  const paths = ['/', '/frame', '/tab', '/popup', '/fetch'];
  const sent = paths.map((path) => [
    path,
    ...['user-agent', 'sec-ch-ua'].map((name) => portal.hits(path)[0].headers[name]),
  ]);
  expect(sent).toEqual(paths.map((path) => [path, userAgent, path === '/tab' ? '' : header]));
});

test('text that no font can draw gives one warning in a run, and other text gives none', async () => {
  // Hardly any machine has a font for the Toto script.
  const portal = await site({
    '/drawn':
      '<p>Größe “Привет” – 5 € <span hidden>𞊐</span><b style="position: absolute; left: -999px">𞊐</b><i>\ue001</i><script>// 𞊐</script>',
    '/undrawn': '<p>Name: 𞊑𞊒',
  });
  const open = (path) => ({
    run: `module.exports = async ({ page }) => { await page.goto('${portal.url}${path}'); };`,
  });
  const nodes = inARow({ drawn: open('/drawn'), first: open('/undrawn'), again: open('/undrawn') });
  const { ok, events } = await runWorkflow({ nodes }, { site: portal });
  const warnings = events.filter(({ type }) => type === 'browser.warning').map(({ text }) => text);
  expect([ok, warnings]).toEqual([true, [expect.stringMatching(/such as 𞊑 𞊒\. .* STEPWRIGHT_FONTS/)]]);
});
