/** @type {import('stepwright').PageScript<{ portal: string }>} */
module.exports = async ({ page, args }) => {
  await page.goto(new URL('/logout', args.portal).href);
};
