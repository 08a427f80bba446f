import { expect, test } from 'vitest';
import { runScript, valueOf } from '../support/engine.ts';
import { site } from '../support/site.ts';

test("expect has Playwright's matchers for locators, pages, responses and values", async () => {
  const portal = await site({
    '/': '<title>Form</title><ul><li>A<li class=b>B</ul><input type=checkbox checked><input id=p disabled value="pin-24680">',
  });
  const run = async ({ page, args }) => {
    const { expect } = require('stepwright');
    await page.goto(args.site);
    await expect(page).toHaveTitle(/^Fo/);
    await expect(page).toHaveURL((url) => url.pathname === '/');
    await expect(page.getByRole('listitem')).toHaveText(['A', /B/]);
    await expect(page.getByRole('listitem')).toHaveCount(2);
    await expect(page.getByText('B')).toHaveClass('b');
    await expect(page.getByRole('checkbox')).toBeChecked();
    await expect(page.locator('#p')).toBeDisabled();
    await expect(page.locator('#p')).toHaveValue('##PIN##');
    await expect(page.locator('#none')).not.toBeVisible();
    await expect(await page.request.get(args.site)).toBeOK();
    let tries = 0;
    await expect.poll(() => ++tries).toBeGreaterThan(1);
    await expect(() => expect(++tries).toBe(4)).toPass();
    await expect(Promise.reject(new Error('No'))).rejects.toThrow('No');
    expect({ a: [1, 'x'] }).toEqual({ a: [1, expect.any(String)] });

    const messageOf = (check) =>
      Promise.try(check).then(
        () => 'passed',
        ({ message }) => message,
      );
    return [
      await messageOf(() => expect(page.locator('#p')).toHaveValue('other', { timeout: 500 })),
      await messageOf(() => expect({ a: 1 }).toEqual({ a: 2 })),
      await messageOf(() => expect(() => undefined).toThrow(TypeError)),
      await messageOf(() => expect(() => JSON.parse('')).not.toThrow()),
    ];
  };
  expect(await valueOf(run, { site: portal, credentials: { PIN: 'pin-24680' } })).toEqual(
    ['Received: "##PIN##"', '-   "a": 2,', 'did not throw', 'Unexpected end of JSON'].map((text) =>
      expect.stringContaining(text),
    ),
  );
});

test('a ported test has toMatchAriaSnapshot, test.step and errors.TimeoutError', async () => {
  const portal = await site({ '/': '<h1>Hello ann-24680</h1><ul><li>Claim 7<li>Paid</ul>' });
  const run = async ({ page, args }) => {
    const { errors, expect, test } = require('@playwright/test');
    const messageOf = (work) => Promise.try(work).then(String, ({ message }) => message);
    const matching = (snapshot) => () => expect(page.locator('body')).toMatchAriaSnapshot(snapshot, { timeout: 300 });
    await test.step('Open the claim', () => page.goto(args.site));
    await expect(page).toMatchAriaSnapshot(`
      - heading "Hello ##USER##" [level=1]
      - list:
        - listitem: /Claim \\d+/`);
    await test.expect(page.getByRole('list')).not.toMatchAriaSnapshot('- listitem: Unpaid');
    await test.step.skip('Never', () => page.close());
    await test.step('Not this time', (step) => [step.skip(), page.close()]);
    const isTimeout = (error) => error instanceof errors.TimeoutError;
    return [
      await test.step('Outer', () => test.step('Inner', async () => 'Returned')),
      String(await page.click('#none', { timeout: 50 }).catch(isTimeout)),
      String(await page.click('##').catch(isTimeout)),
      await messageOf(() => test.step('Slow', () => new Promise(() => undefined), { timeout: 5 })),
      await messageOf(() => test('A whole test', () => undefined)),
      await messageOf(matching('- heading "Goodbye"')),
      await messageOf(matching(`- text: ${'x'.repeat(60)} ##PIN##`)),
      await messageOf(matching('')),
      await messageOf(matching({ name: 'page.aria.yml' })),
      await messageOf(matching('- list\n'.repeat(10_000))),
    ];
  };
  const { error, variables, logs } = await runScript(run, {
    site: portal,
    credentials: { USER: 'ann-24680', PIN: `13579: "${'y'.repeat(90)}` },
  });
  expect(error).toBeNull();
  expect(variables.script_output).toEqual(
    [
      'Returned',
      'true',
      'false',
      'Step timeout of 5ms',
      'no test runner',
      '+ - heading "Hello ##USER##"',
      'Error: ',
      'as text',
      'as text',
      'limit of 64 KB',
    ].map((text) => expect.stringContaining(text)),
  );
  expect(JSON.stringify(variables)).not.toMatch(/13579|yyy/);
  expect(logs).toEqual(['Open the claim', 'Not this time', 'Outer', 'Inner', 'Slow']);
});
