/** @type {import('stepwright').PageScript<{ item: string }>} */
module.exports = async ({ page, args }) => {
  const started = page.waitForEvent('download');
  await page.getByRole('link', { name: args.item, exact: true }).click();
  return { output: await (await started).path() };
};
