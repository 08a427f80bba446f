/** @type {import('stepwright').PageScript<{ portal: string }>} */
module.exports = async ({ page, args }) => {
  await page.goto(args.portal);
  if (await page.getByLabel('Password').isVisible()) {
    await page.getByLabel('User name').fill('##USERNAME##');
    await page.getByLabel('Password').fill('##PASSWORD##');
    await page.getByRole('button', { name: 'Sign in' }).click();
  }
  await page.waitForSelector('#dashboard, #code, #sign-in-error');
};
