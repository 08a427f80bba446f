const { handoff } = require('stepwright');

/** @type {import('stepwright').PageScript<{ portal: string }>} */
module.exports = async ({ page, args }) => {
  await page.goto(args.portal);

  // After a lost browser the session cookie is still there, and the portal does not ask.
  if (await page.getByLabel('Password').isVisible()) {
    await page.getByLabel('User name').fill('##USERNAME##');
    await page.getByLabel('Password').fill('##PASSWORD##');
    await page.getByRole('button', { name: 'Sign in' }).click();
  }
  await page.waitForSelector('#dashboard, #sign-in-error');

  // The selector transition for #sign-in-error comes before this handoff.
  return handoff({ to: 'next_claim' });
};
