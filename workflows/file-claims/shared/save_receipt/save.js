/** @type {import('stepwright').PageScript} */
module.exports = async ({ page }) => {
  const reference = await page.locator('#reference').innerText();
  // Every download lands in downloads/.
  await Promise.all([page.waitForEvent('download'), page.getByRole('link', { name: 'Download the receipt' }).click()]);
  return { reference };
};
