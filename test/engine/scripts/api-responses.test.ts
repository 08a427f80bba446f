import { expect, test } from 'vitest';
import { limits, MB } from '../../../shared/core/limits.ts';
import { valueOf } from '../../support/engine.ts';
import { site } from '../../support/site.ts';

test('memory that the rest of the process takes does not count as responses of page.request', async () => {
  const elsewhere = [];
  const portal = await site({
    '/': () => (elsewhere.push(new ArrayBuffer(limits.scriptMemoryBytes + 100 * MB)), 'Small'),
  });
  const run = async ({ page, args }) => {
    const response = await page.request.get(args.site);
    await page.waitForTimeout(200);
    return response.text();
  };
  expect(await valueOf(run, { site: portal })).toBe('Small');
});
