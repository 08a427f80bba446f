const { Rejected } = require('stepwright');

/** @type {import('stepwright').PageScript} */
module.exports = async ({ page }) => {
  await page.getByRole('button', { name: 'Submit claim' }).click();
  await page.waitForSelector('#reference, #rejection');
  if (await page.isVisible('#rejection')) throw new Rejected(await page.innerText('#rejection'));
  return { reference: await page.innerText('#reference') };
};
