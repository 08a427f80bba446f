const { Rejected } = require('stepwright');

/** @type {import('stepwright').PageScript<{ item: { id: string, member: string, date: string, amount: number } }>} */
module.exports = async ({ page, args: { item } }) => {
  if (!/^\d+(\.\d\d?)?$/.test(`${item.amount}`)) throw new Rejected('The amount is negative or has part of a cent.');
  await page.goto(new URL('/claims/new', dictionary.portal).href);
  if (await page.isVisible('#password')) throw new Error('The portal has signed us out.');
  await page.getByLabel('Claim number').fill(item.id);
  await page.getByLabel('Member id').fill(item.member);
  await page.getByRole('button', { name: 'Continue' }).click();
  await page.getByLabel('Date of service').fill(item.date);
  await page.getByLabel('Amount').fill(item.amount.toFixed(2));
  await page.getByRole('button', { name: 'Continue' }).click();
  await page.getByLabel('This claim is correct').check();
};
