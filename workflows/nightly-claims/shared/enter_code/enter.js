/** @type {import('stepwright').PageScript<{ answer: string }>} */
module.exports = async ({ page, args }) => {
  await page.getByLabel('Code').fill(args.answer);
  await Promise.all([page.waitForEvent('load'), page.getByRole('button', { name: 'Confirm' }).click()]);
};
