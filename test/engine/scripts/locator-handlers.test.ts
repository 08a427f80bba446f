import { expect, test } from 'vitest';
import { runScript } from '../../support/engine.ts';
import { site } from '../../support/site.ts';

test('an action waits for its locator handler, which runs once and may remove itself', async () => {
  const portal = await site({
    '/': `<script>function send(what) { const request = new XMLHttpRequest(); request.open('POST', '/did', false); request.send(what); }</script>
      <div id="expired"><button onclick="expired.hidden = true">Close</button></div>
      <button id="submit" onclick="send('submit')">Submit</button>`,
  });
  const run = async ({ page, args }) => {
    await page.goto(args.site);
    const expired = page.locator('#expired');
    const expire = () => expired.evaluate((element) => (element.hidden = false));
    const signIn = async () => {
      await page.getByText('Close').click();
      await page.waitForTimeout(300);
      await page.evaluate('send("sign in")');
    };
    await page.addLocatorHandler(expired, signIn);
    await page.click('#submit');

    await expire();
    await Promise.all([page.click('#submit'), page.locator('#submit').waitFor()]);

    await page.removeLocatorHandler(expired);
    await expire();
    await page.addLocatorHandler(expired, () => page.removeLocatorHandler(expired).then(signIn));
    await page.click('#submit');
  };
  expect((await runScript(run, { site: portal })).error).toBeNull();
  expect(portal.hits('/did').map(({ body }) => body)).toEqual(Array(3).fill(['sign in', 'submit']).flat());
});
