import { Secret, TOTP } from 'otpauth';
import { expect, test } from 'vitest';
import { runWorkflow, valueOf } from '../../support/engine.ts';
import { testRuntime } from '../../support/runtime.ts';
import { site } from '../../support/site.ts';
import { taking } from '../../support/workflows.ts';

const bodiesAt = (portal, path) => portal.hits(path).map(({ body }) => body);

test('steps, branches and runs never send the same one-time code', async () => {
  const portal = await site();
  const runtime = await testRuntime({ allow: [portal.host] });
  const seed = new TOTP({ secret: new Secret(), period: 1, digits: 10 }).toString();
  const profile = await runtime.profile({ CODE: { value: seed, totp: true } });
  const send = { exec: ({ url }) => Http.post(url, '##CODE##').then(() => undefined), props: { url: portal.url } };
  const options = { request: { profile } };
  const runs = await Promise.all([
    runtime.run({ nodes: { all: { type: 'each', items: [1, 2], flow: 'send' }, send } }, options),
    runtime.run({ nodes: { first: { ...send, next: 'second' }, second: send } }, options),
  ]);
  expect(runs.map(({ error }) => error)).toEqual([null, null]);
  expect(bodiesAt(portal, '/')).toEqual(Array(4).fill(expect.stringMatching(/^\d{10}$/)));
  expect(new Set(bodiesAt(portal, '/')).size).toBe(4);
});

test('a token is entered box by box, and one that is cut or encoded is stopped', async () => {
  const other = await site();
  const portal = await site({
    '/': `<form method="post" action="/check">${'<input name="d" maxlength="1">'.repeat(6)}<button>Go</button></form>`,
  });
  const run = async ({ page, args }) => {
    const { characters } = require('system/credentials');
    const [pin, boxes] = ['##PIN##', page.locator('input')];
    await page.goto(args.site);
    const attempts = [
      () => boxes.first().fill(pin[9]),
      () => boxes.first().pressSequentially(pin.slice(10, 12)),
      async () => {
        for (const [index, letter] of [...pin].slice(0, 3).entries()) await boxes.nth(index).fill(letter);
      },
      () => boxes.first().fill(pin.toUpperCase()),
      () => page.request.post(`${args.site}/sent`, { data: pin.slice(3) }),
      () => page.request.post(`${args.site}/sent`, { headers: { authorization: `Basic ${btoa(`me:${pin}`)}` } }),
      () => require('system/http').post(`${args.site}/sent`, pin.slice(0, -1)),
      () => page.request.post(args.other, { data: characters(pin)[0] }),
    ];
    const errors = [];
    for (const attempt of attempts) errors.push(await (async () => attempt())().then(() => 'sent', String));
    const [ordinary, digits] = ['swim', characters(pin)];
    for (let index = 0; index < 4; index++) await boxes.nth(index).fill(ordinary[index]);
    await page.evaluate((word) => Array(2).fill(word[0]), ordinary);
    for (let index = 0; index < 6; index++) await boxes.nth(index).fill(digits[index]);
    await Promise.all([page.waitForURL('**/check'), page.click('button')]);
    return { errors, different: new Set(digits).size };
  };
  const credentials = { PIN: { value: '407740', origins: [portal.url] } };
  const options = { site: portal, allow: [other.host], inputs: { other: other.url }, credentials };
  expect(await valueOf(run, options)).toEqual({
    errors: [
      ...Array(7).fill(expect.stringMatching(/^CredentialError: .*cut or encoded.*characters\(\)/)),
      expect.stringContaining('is bound to'),
    ],
    different: 6,
  });
  expect(bodiesAt(portal, '/check')).toEqual(['d=4&d=0&d=7&d=7&d=4&d=0']);
  expect([...portal.hits('/sent'), ...other.requests]).toEqual([]);
});

test('a piece of a secret is masked in errors and logs, and data that shares one stays as it is', async () => {
  const key = '3f2b8c1e-9d4a-4e7b-a6c5-71d0e8f94b23';
  const ordinary = 'Write to help@northwind-traders.example about Springfield2031';
  const credentials = { KEY: key, USER: 'ada.lovelace@northwind-traders.example', PASSWORD: 'Springfield2031!x' };
  const portal = await site({ '/': `<p>Key: ${key}</p><p>${ordinary}</p><i>${key.slice(9, 30)}</i>` });
  const read = async ({ page, args }) => {
    await page.goto(args.site);
    console.log(await page.innerText('i'), 'northwind-traders.example');
    const caught = await page.locator('p').click().catch(String);
    return { caught, text: await page.locator('p').last().innerText() };
  };
  const send = async ({ page, args }) => {
    await page.request.post(`${args.site}/sent`, { data: args.text });
    throw new Error(await page.innerText('i'));
  };
  const nodes = {
    read: { run: read, inputs: taking('site'), transitions: [{ to: 'send' }] },
    send: { run: send, inputs: taking('site', 'text') },
  };
  const { error, logs, variables, events } = await runWorkflow(
    { captureFailures: false, nodes },
    { site: portal, credentials },
  );
  expect(variables.caught).toContain("getByText('Key: ##KEY##')");
  expect([error.message, logs]).toEqual(['##KEY##', ['##KEY## northwind-traders.example']]);
  expect(JSON.stringify([variables, events])).not.toMatch(/3f2b8c1e|9d4a-4e7b/);
  expect(bodiesAt(portal, '/sent')).toEqual([ordinary]);
});
