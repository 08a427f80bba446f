/** @type {import('stepwright').PageScript} */
module.exports = async ({ page }) => {
  await page.goto(dictionary.portal);

  // If the browser was lost, its cookie is restored, and the portal does not show the sign-in form.
  if (await page.getByLabel('Password').isVisible()) {
    await page.getByLabel('User name').fill('##USERNAME##');
    await page.getByLabel('Password').fill('##PASSWORD##');
    await page.getByRole('button', { name: 'Sign in' }).click();
  }
  await page.waitForSelector('#dashboard, #sign-in-error');
};
