/** @type {import('stepwright').PageScript<{ item: { id: string } }>} */
module.exports = async ({ page, args: { item } }) => {
  await page.goto(dictionary.portal);
  await page.waitForSelector('table[aria-busy=false]');
  const cell = (/** @type {string} */ name) => ({ has: page.getByRole('cell', { name, exact: true }) });
  const row = page.getByRole('row').filter(cell(item.id)).filter(cell('filed'));
  // { found: false } would send the claim again, and the request that was cut off may yet be filed.
  if (!(await row.count())) throw new Error('It is not listed as filed, but the portal may still be working on it.');
  return { found: true, reference: await row.getByRole('cell').last().innerText() };
};
