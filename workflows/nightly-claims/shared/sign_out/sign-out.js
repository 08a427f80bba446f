/** @type {import('stepwright').PageScript} */
module.exports = async ({ page }) => {
  await page.goto(new URL('/logout', dictionary.portal).href);
};
