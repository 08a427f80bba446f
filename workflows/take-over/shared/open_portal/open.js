/** @type {import('stepwright').PageScript<{ portal: string }>} */
module.exports = async ({ page, args }) => {
  await page.goto(args.portal);
};
