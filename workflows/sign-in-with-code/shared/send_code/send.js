/** @type {import('stepwright').PageScript<{ portal: string }>} */
module.exports = async ({ page, args }) => {
  await page.goto(new URL('/login/code', args.portal).href);
  await page.getByLabel('User name').fill('##USERNAME##');
  await page.getByRole('button', { name: 'Send a code' }).click();
  await page.getByLabel('Code').waitFor();
};
