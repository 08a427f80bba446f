import { expect, test } from 'vitest';
import { valueOf } from '../support/engine.ts';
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
