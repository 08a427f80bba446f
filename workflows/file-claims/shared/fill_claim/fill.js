/** @type {import('stepwright').PageScript<{ portal: string, claim: import('../ledger.js').Claim }>} */
module.exports = async ({ page, args: { portal, claim } }) => {
  await page.goto(new URL('/claims/new', portal).href);
  await page.getByLabel('Claim number').fill(claim.id);
  await page.getByLabel('Member id').fill(claim.member);
  await page.getByRole('button', { name: 'Continue' }).click();

  await page.getByLabel('Date of service').fill(claim.date);
  await page.getByLabel('Amount').fill(claim.amount.toFixed(2));
  await page.getByRole('button', { name: 'Continue' }).click();

  await page.getByRole('heading', { name: 'New claim: review' }).waitFor();
};
