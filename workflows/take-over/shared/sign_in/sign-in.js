/** @type {import('stepwright').PageScript} */
module.exports = async ({ page }) => {
  await page.getByLabel('User name').fill('##USERNAME##');
  await page.getByLabel('Password').fill('##PASSWORD##');
  await page.getByRole('button', { name: 'Sign in' }).click();
  await page.waitForSelector('#dashboard');
};
