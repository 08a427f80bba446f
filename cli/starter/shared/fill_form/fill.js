/** @type {import('stepwright').PageScript<{ name: string }>} */
module.exports = async ({ page, args }) => {
  // A stand-in for your site. Replace it with: await page.goto('https://…');
  await page.setContent(`
    <label>Name <input></label>
    <button onclick="document.querySelector('output').value = 'Hello, ' + document.querySelector('input').value + '!'">
      Greet
    </button>
    <output></output>`);

  // A credential goes in the same way, as a token: fill('##PASSWORD##').
  await page.getByLabel('Name').fill(args.name);
};
