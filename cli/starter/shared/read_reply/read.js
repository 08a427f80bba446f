const { handoff } = require('stepwright');

/** @type {import('stepwright').PageScript} */
module.exports = async ({ page }) => {
  // This is the same live page: the name is still in its field.
  await page.getByRole('button', { name: 'Greet' }).click();
  const greeting = await page.getByRole('status').innerText();

  if (!greeting) return handoff({ to: 'not_greeted', summary: 'The page did not answer.' });
  return handoff({ to: 'greeted', summary: greeting, variables: [{ name: 'greeting', value: greeting }] });
};
