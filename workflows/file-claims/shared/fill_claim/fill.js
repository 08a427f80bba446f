/** @type {import('stepwright').PageScript<{ item: { id: string, member: string, date: string, amount: number } }>} */
module.exports = async ({ page, args: { item } }) => {
  await page.goto(new URL('/claims/new', dictionary.portal).href);
  await page.getByLabel('Claim number').fill(item.id);
  await page.getByLabel('Member id').fill(item.member);
  await page.getByRole('button', { name: 'Continue' }).click();

  await page.getByLabel('Date of service').fill(item.date);
  await page.getByLabel('Amount').fill(item.amount.toFixed(2));
  await page.getByRole('button', { name: 'Continue' }).click();

  await page.getByRole('heading', { name: 'New claim: review' }).waitFor();
};
