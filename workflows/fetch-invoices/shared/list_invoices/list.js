/** @type {import('stepwright').PageScript<{ portal: string }>} */
module.exports = async ({ page, args }) => {
  await page.goto(new URL('/login', args.portal).href);
  await page.getByLabel('User name').fill('##USERNAME##');
  await page.getByLabel('Password').fill('##PASSWORD##');
  await page.getByRole('button', { name: 'Sign in' }).click();
  await page.waitForSelector('#dashboard, #sign-in-error');
  if (await page.isVisible('#sign-in-error')) throw new Error(await page.innerText('#sign-in-error'));

  await page.getByRole('link', { name: 'Invoices' }).click();
  await page.getByRole('heading', { name: 'Your invoices' }).waitFor();
  return { invoices: await page.getByRole('listitem').allInnerTexts() };
};
