import { expect, test } from 'vitest';
import { OnceKeys } from '../../shared/storage/once.ts';
import { click, navigate, take } from '../sites/model/model.ts';
import { runWithModel } from '../support/model.ts';
import { testRuntime } from '../support/runtime.ts';
import { neverAnswers, redirect, site } from '../support/site.ts';
import { output, to } from '../support/workflows.ts';

const hangUp = (_request, response) => void response.destroy();
const routes = {
  '/': '<form method=post action=/pay><button>Pay</button></form>',
  '/pay': hangUp,
  '/slow': neverAnswers,
  '/moved': redirect('/gone', 303),
  '/gone': hangUp,
};
const unknown = (portal, path = '/pay') => `POST ${portal.url}${path} got no reply, so its outcome is unknown.`;

test('a once step whose submit gets no reply fails and leaves its key unknown, though its script returns', async () => {
  const portal = await site(routes);
  const { run, stores, name } = await testRuntime({ allow: [portal.host] });
  const pay = async ({ page }) => {
    await page.goto(dictionary.site);
    await page.evaluate(() => void fetch('/pay?card=1', { method: 'POST' }));
    await page.title();
  };
  const { ok, error } = await run(
    { captureFailures: false, nodes: { pay: { run: pay, once: 'a' } } },
    { site: portal },
  );
  expect([ok, portal.hits('/pay').length]).toEqual([false, 1]);
  expect(error).toMatchObject({ name: 'OutcomeUnknown', message: expect.stringContaining(unknown(portal)) });
  expect(await new OnceKeys(stores.storage, name).find('a')).toMatchObject({ state: 'unknown' });
});

test('a submit with no reply is not handed to the model, and stops a model that sent it', async () => {
  const portal = await site(routes);
  const scripts = {
    form: ({ page }) => page.goto(dictionary.site).then(() => page.click('button')),
    request: ({ page }) => page.request.post(`${dictionary.site}/pay`, { maxRetries: 2 }),
    http: () => require('system/http').post(`${dictionary.site}/pay`),
    slowRequest: ({ page }) => page.request.post(`${dictionary.site}/slow`, { timeout: 300 }),
    slowHttp: () => require('system/http').post(`${dictionary.site}/slow`, '', { timeout: 300 }),
    byModel: undefined,
    answered: ({ page }) => page.request.post(`${dictionary.site}/moved`),
  };
  const keys = [...Object.keys(scripts), 'end'];
  const nodes = Object.entries(scripts).map(([key, run], index) => [
    key,
    { run, instructions: 'Pay.', transitions: to(keys[index + 1]), error: keys[index + 1] },
  ]);
  const { steps, turns } = await runWithModel(
    [navigate(portal.url), click('button "Pay"'), take('end')],
    { nodes: { ...Object.fromEntries(nodes), end: output } },
    { site: portal },
  );
  const paths = ['/pay', '/pay', '/pay', '/slow', '/slow', '/pay'];
  expect(steps.slice(0, 6).map(({ error }) => error.message)).toEqual(
    paths.map((path) => expect.stringContaining(unknown(portal, path))),
  );
  expect(portal.hits('/pay')).toHaveLength(4);
  expect(turns.map(({ node }) => node)).toEqual(['byModel', 'byModel', 'answered']);
});
