const { handoff } = require('stepwright');

/** @type {import('stepwright').PageScript<{ portal: string }>} */
module.exports = async ({ page, args }) => {
  await page.goto(args.portal);

  // If the browser was lost, its cookie is restored, and the portal does not show the sign-in form.
  if (await page.getByLabel('Password').isVisible()) {
    await page.getByLabel('User name').fill('##USERNAME##');
    await page.getByLabel('Password').fill('##PASSWORD##');
    await page.getByRole('button', { name: 'Sign in' }).click();
  }
  await page.waitForSelector('#dashboard, #sign-in-error');

  // The selector transition for #sign-in-error takes priority over this handoff.
  return handoff({ to: 'next_claim' });
};
