const { expect } = require('stepwright');
const { release } = require('system/once');

/**
 * What this returns is kept with the claim's `once` key.
 * @type {import('stepwright').PageScript<{ claim: { id: string } }>}
 */
module.exports = async ({ page, args: { claim } }) => {
  try {
    await expect(page.locator('#review-id')).toHaveText(claim.id);
    await page.getByLabel('This claim is correct').check();
  } catch (error) {
    // Nothing has been sent.
    release();
    throw error;
  }
  await page.getByRole('button', { name: 'Submit claim' }).click();
  await page.waitForSelector('#reference, #rejection');
  if (await page.locator('#reference').isVisible())
    return { status: 'filed', reference: await page.locator('#reference').innerText() };

  const screenshot = `downloads/rejected/${encodeURIComponent(claim.id).slice(0, 200)}.png`;
  await page.screenshot({ path: screenshot });
  return { status: 'rejected', reason: await page.locator('#rejection').innerText(), screenshot };
};
