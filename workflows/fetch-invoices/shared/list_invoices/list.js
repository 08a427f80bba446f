const fs = require('fs');

/** @type {import('stepwright').PageScript<{ portal: string, wanted?: string }>} */
module.exports = async ({ page, args }) => {
  await page.goto(new URL('/login', args.portal).href);
  await page.getByLabel('User name').fill('##USERNAME##');
  await page.getByLabel('Password').fill('##PASSWORD##');
  await page.getByRole('button', { name: 'Sign in' }).click();
  await page.waitForSelector('#dashboard, #sign-in-error');
  if (await page.isVisible('#sign-in-error')) throw new Error(await page.innerText('#sign-in-error'));

  await page.getByRole('link', { name: 'Invoices' }).click();
  await page.getByRole('heading', { name: 'Your invoices' }).waitFor();
  const listed = await page.getByRole('listitem').allInnerTexts();
  if (args.wanted === undefined) return { invoices: listed };

  const wanted = fs.readFileSync(`uploads/${args.wanted}`, 'utf8').match(/\S+/g) ?? [];
  const unknown = wanted.filter((id) => !listed.includes(id));
  if (unknown.length > 0) throw new Error(`The portal has no invoice ${unknown.join(', ')}. Correct ${args.wanted}.`);
  return { invoices: [...new Set(wanted)] };
};
