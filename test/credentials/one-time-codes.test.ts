import { TOTP } from 'otpauth';
import { expect, test } from 'vitest';
import { OneTimeCodes } from '../../shared/credentials/one-time-codes.ts';
import { Secrets } from '../../shared/credentials/secrets.ts';
import { TestClock } from '../support/clock.ts';
import { prepare, testHome } from '../support/engine.ts';
import { site } from '../support/site.ts';
import { taking, to } from '../support/workflows.ts';

const totp = new TOTP({ secret: 'IFAUCQKBIFAUCQKB', period: 3600 });
const credentials = { CODE: { value: totp.toString(), totp: true } };
const [start, periodMs] = [Date.parse('2031-01-01T00:59:00Z'), 3_600_000];
const codeOf = (period) => totp.generate({ timestamp: start + period * periodMs });

test("a step waits for the next code, outside the call's timeout, and an aborted call sends nothing", async () => {
  const clock = new TestClock(start - 600_000);
  const portal = await site({ '/': '<input>', '/skip': () => clock.skip(660_000).then(() => '') });
  const first = async ({ page, args }) => {
    await page.goto(args.site);
    await page.fill('input', '##CODE##');
    await require('stepwright').expect(page.locator('input')).toHaveValue('##CODE##');
    await page.request.post(`${args.site}/code`, {
      data: require('system/credentials').characters('##CODE##').join(''),
    });
  };
  const second = async ({ page, args }) => {
    const controller = new AbortController();
    const aborted = page.request.post(`${args.site}/aborted`, { data: '##CODE##', signal: controller.signal });
    const sent = require('system/http').post(`${args.site}/code`, '##CODE##', { timeout: 60_000 });
    const typed = page.fill('input', '##CODE##');
    await page.title();
    controller.abort();
    const error = await aborted.catch(({ name }) => name);
    await Promise.all([sent, typed, page.request.get(`${args.site}/skip`)]);
    await page.$eval('input', (input) => fetch('/code', { method: 'POST', body: input.value }).then(() => 0));
    return { error };
  };
  const inputs = taking('site');
  const nodes = {
    first: { run: first, inputs, transitions: to('second') },
    second: { run: second, inputs, timeout: '14m' },
  };
  const { error, variables, logs } = await (await prepare({ nodes }, { site: portal, credentials, clock })).go();
  expect([error, variables.error, portal.hits('/aborted')]).toEqual([null, 'AbortError', []]);
  expect(portal.hits('/code').map(({ body }) => body)).toEqual([codeOf(0), codeOf(1), codeOf(1)]);
  expect(logs).toEqual([expect.stringContaining('The current code of ##CODE## has been used')]);
});

test('a claim holds for any spelling of the seed, and a wait that has ended claims nothing', async () => {
  const { storage } = await testHome({ clock: new TestClock(start - 600_000) });
  const waits = [];
  const stepWith = (value) =>
    new Secrets('key', { CODE: { value, totp: true } }).forStep(new OneTimeCodes(storage, (key) => waits.push(key)));
  const codeFor = (step) => step.withUnusedCodes(() => step.fill(step.tokens.placeholder('CODE'), 'text', new Set()));
  expect(await codeFor(stepWith(totp.toString()))).toBe(codeOf(0));

  const step = stepWith('otpauth://totp/Other?period=3600&secret=ifaucqkbifaucqkb');
  const waiting = codeFor(step);
  await expect.poll(() => waits).toEqual(['CODE']);
  step.dropCodes();
  await expect(waiting).rejects.toThrow('ended while it waited');
  await storage.clock.skip(periodMs);
  expect(await codeFor(step)).toBe(codeOf(1));
});
