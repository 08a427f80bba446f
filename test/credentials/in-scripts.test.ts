import { describe, expect, test } from 'vitest';
import { runScript, runWorkflow, valueOf } from '../support/engine.ts';
import { redirect, site } from '../support/site.ts';
import { taking, to } from '../support/workflows.ts';

const password = `p"a's\\s $& <é>+%20`;
const credentials = { PASSWORD: password };
const form = '<form method="post" action="/submit"><input name="p"><button>Go</button></form>';

test('a value reaches the site unchanged by every road', async () => {
  const portal = await site({ '/': form });
  const run = async ({ page, args: { site } }) => {
    const send = () =>
      page.evaluate(() =>
        fetch('/typed', { method: 'POST', body: document.querySelector('input').value }).then(() => 0),
      );
    await page.goto(`${site}/?p=##PASSWORD##`);
    await page.fill('input', '##PASSWORD##').then(send);
    await page
      .fill('input', '')
      .then(() => page.keyboard.type('##PASSWORD##'))
      .then(send);
    await page.evaluate(() => void (document.querySelector('input').value = '##PASSWORD##')).then(send);
    await page.$eval('input', (input, value) => void (input.value = value), '##PASSWORD##').then(send);
    await page.fill('input', await page.inputValue('input')).then(send);
    await page.request.post(`${site}/typed`, { data: '##PASSWORD##' });
    await page.request.post(`${site}/json`, { data: { p: '##PASSWORD##' } });
    await page.request.post(`${site}/json`, { data: JSON.stringify({ p: '##PASSWORD##' }) });
    await page.request.post(`${site}/form`, { form: { p: '##PASSWORD##' }, params: { p: '##PASSWORD##' } });
    await page.request.post(`${site}/form?p=##PASSWORD##`, {
      data: 'p=##PASSWORD##',
      headers: { 'content-type': 'application/x-www-form-urlencoded' },
    });
    await page.setContent('<p>##PASSWORD##</p>');
    return page.getByText('##PASSWORD##', { exact: true }).count();
  };
  expect(await valueOf(run, { site: portal, credentials })).toBe(1);
  expect([
    portal.hits('/')[0].url.searchParams.get('p'),
    ...portal.hits('/typed').map(({ body }) => body),
    ...portal.hits('/json').map(({ body }) => JSON.parse(body).p),
    ...portal.hits('/form').flatMap(({ body, url }) => [new URLSearchParams(body).get('p'), url.searchParams.get('p')]),
  ]).toEqual(Array(13).fill(password));
});

test("a value that comes back never enters the script's process", async () => {
  const portal = await site({ '/': form, '/submit': ({ body }) => `<p>${body}</p>` });
  const run = async ({ page, args }) => {
    await page.goto(args.site);
    await page.fill('input', '##PASSWORD##');
    const [logged] = await Promise.all([
      page.waitForEvent('console'),
      page.$eval('input', (input) => console.log(input.value)),
    ]);
    const read = [await page.inputValue('input'), logged.text(), await page.locator('form').ariaSnapshot()];
    read.push(
      await page.$eval('input', (input) => Promise.reject(new Error(input.value))).catch((error) => error.message),
    );
    const [response] = await Promise.all([page.waitForResponse('**/submit'), page.click('button')]);
    read.push(response.request().postData(), await response.text(), await page.innerText('p'));
    // Reversed, so that no masking on the way out can hide what the script saw.
    return [read.map((text) => text.includes('##PASSWORD##')), [...read.join()].reverse().join('')];
  };
  const [showsToken, reversed] = await valueOf(run, { site: portal, credentials: { PASSWORD: 'hunter2 & "more"' } });
  expect(showsToken).toEqual(Array(7).fill(true));
  expect(reversed).not.toContain('2retnuh');
});

test('a token that arrives as data stays text', async () => {
  const portal = await site({ '/': '<p>##PASSWORD##</p>' });
  const returns = async () => {
    require('fs').writeFileSync('workspace/token', '##PASSWORD##');
    return { variable: '##PASSWORD##' };
  };
  const sends = async ({ page, args }) => {
    const fs = require('fs');
    await page.goto(args.site);
    fs.writeFileSync('shared/made.js', `module.exports = '${args.input}'`);
    const files = ['uploads/token', 'workspace/token', 'shared/token'].map((file) => fs.readFileSync(file, 'utf8'));
    const data = [
      args.input,
      args.variable,
      await page.innerText('p'),
      require('../made.js'),
      require('../token.json'),
      ...files,
    ];
    await page.request.post(`${args.site}/sent`, { data });
  };
  await runWorkflow(
    {
      nodes: {
        returns: { run: returns, transitions: to('sends') },
        sends: { run: sends, inputs: taking('site', 'input', 'variable') },
      },
      files: { 'shared/token': '##PASSWORD##', 'shared/token.json': '"##PASSWORD##"' },
    },
    { site: portal, credentials, inputs: { input: '##PASSWORD##' }, uploads: { token: '##PASSWORD##' } },
  );
  expect(JSON.parse(portal.hits('/sent')[0].body)).toEqual(Array(8).fill('##PASSWORD##'));
});

test('an unknown key fails the call, and names the key', async () => {
  const { error } = await runScript(({ page }) => page.keyboard.type('##PIN##'), { credentials });
  expect(error).toMatchObject({
    name: 'CredentialError',
    line: 1,
    message: expect.stringContaining('There is no credential PIN'),
  });
});

test("a value that is one of the protocol's own words breaks nothing", async () => {
  const words = { A: 'load', B: 'Page', C: 'undefined', D: 'page', E: 'Lax' };
  const run = async ({ page, args }) => {
    await page.goto(args.site);
    await page.waitForLoadState('load');
    return [await page.evaluate(() => void (document.cookie = 'a=1')), (await page.context().cookies()).length];
  };
  expect(await valueOf(run, { site: await site(), credentials: words })).toEqual([null, 1]);
});

describe('a credential that is bound to an origin', () => {
  async function attempt(body) {
    const listening = `<input oninput="fetch('/typed', { method: 'POST', body: this.value })">`;
    const other = await site({ '/': listening });
    const own = await site({
      '/': listening,
      '/framing': `<iframe src="${other.url}"></iframe>`,
      '/leaving': `<script>setTimeout(() => location = '${other.url}', 300)</script>`,
      '/redirect': redirect(`${other.url}/sent`, 307),
    });
    const run = `async ({ page, args: { site, other } }) => {
      const outcome = await (async () => { ${body} })().then(() => 'done', (error) => error.message);
      await page.waitForTimeout(200);
      return outcome;
    }`;
    const bound = { PASSWORD: { value: 'hunter2hunter2', origins: [own.url] } };
    const outcome = await valueOf(run, {
      site: own,
      allow: [other.host],
      inputs: { other: other.url },
      credentials: bound,
    });
    const saw = ({ requests }) =>
      requests.some(({ url, headers, body }) => JSON.stringify([url, headers, body]).includes('hunter2hunter2'));
    return { outcome, ownSaw: saw(own), otherSaw: saw(other) };
  }

  test.each([
    "await page.goto(site); await page.fill('input', '##PASSWORD##');",
    "await page.goto(site); await page.focus('input'); await page.keyboard.insertText('##PASSWORD##');",
    "await page.goto(site); await (await page.$('input')).fill('##PASSWORD##');",
    "await page.goto(other); await page.request.post(site, { data: '##PASSWORD##' });",
  ])('is filled in there: %s', async (body) => {
    expect(await attempt(body)).toEqual({ outcome: 'done', ownSaw: true, otherSaw: false });
  });

  test.each([
    "await page.goto(other); await page.fill('input', '##PASSWORD##');",
    "await page.goto(other); await page.evaluate((value) => fetch('/' + value), '##PASSWORD##');",
    "await page.goto(site + '/framing'); await page.frameLocator('iframe').locator('input').pressSequentially('##PASSWORD##');",
    "await page.goto(site + '/framing'); await page.frameLocator('iframe').locator('input').click(); await page.keyboard.type('##PASSWORD##');",
    "await page.goto(site + '/leaving'); await page.fill('input', '##PASSWORD##');",
    "await page.goto(other + '/?p=##PASSWORD##');",
    "await page.request.post(other, { headers: { 'x-key': '##PASSWORD##' } });",
    "await page.request.post(site + '/redirect', { form: { p: '##PASSWORD##' } });",
    "await page.setExtraHTTPHeaders({ 'x-key': '##PASSWORD##' }); await page.goto(other);",
    "await page.context().addCookies([{ name: 'p', value: '##PASSWORD##', url: other }]); await page.goto(other);",
  ])('is refused elsewhere: %s', async (body) => {
    expect(await attempt(body)).toMatchObject({
      outcome: expect.stringContaining('##PASSWORD## is bound to'),
      otherSaw: false,
    });
  });
});
