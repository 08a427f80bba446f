const ledger = require('../ledger.js');

/** @type {import('stepwright').PageScript<{ claim: ledger.Claim }>} */
module.exports = async ({ page, args: { claim } }) => {
  const { id } = claim;
  if (ledger.find(id)) return;

  // This is stored before the next browser call, so no later step treats the claim as unsent, even after a fallback.
  ledger.record({ id, status: 'sent' });
  await page.getByLabel('This claim is correct').check();
  await page.getByRole('button', { name: 'Submit claim' }).click();
  await page.waitForSelector('#reference, #rejection');

  if (await page.locator('#rejection').isVisible()) {
    const reason = await page.locator('#rejection').innerText();
    ledger.record({ id, status: 'rejected', reason });
    console.warn(`${id} was rejected. ${reason}`);
    return;
  }

  const reference = await page.locator('#reference').innerText();
  ledger.record({ id, status: 'filed', reference });
  console.log(`${id} was filed as ${reference}.`);

  // Every download lands in downloads/.
  await Promise.all([page.waitForEvent('download'), page.getByRole('link', { name: 'Download the receipt' }).click()]);
};
