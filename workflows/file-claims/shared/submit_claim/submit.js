const { expect, Rejected } = require('stepwright');
const { release } = require('system/once');

/** @type {import('stepwright').PageScript} */
module.exports = async ({ page }) => {
  const submit = page.getByRole('button', { name: 'Submit claim' });
  try {
    await page.getByLabel('This claim is correct').check();
    await expect(submit).toBeVisible();
  } catch (error) {
    // Nothing has been sent, so the model may take over.
    release();
    throw error;
  }
  await submit.click();
  await page.waitForSelector('#reference, #rejection');
  if (await page.isVisible('#rejection')) throw new Rejected(await page.innerText('#rejection'));
};
