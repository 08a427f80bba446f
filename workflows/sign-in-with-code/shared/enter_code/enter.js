/** @type {import('stepwright').PageScript<{ answer: string }>} */
module.exports = async ({ page, args }) => {
  await page.getByLabel('Code').fill(args.answer);
  await page.getByRole('button', { name: 'Sign in' }).click();
  await page.locator('#dashboard, #sign-in-error').filter({ visible: true }).waitFor();
};
