const { handoff } = require('stepwright');

/** @type {import('stepwright').PageScript<{ portal: string, claim: Record<string, string> }>} */
module.exports = async ({ page, args: { portal, claim } }) => {
  await page.goto(new URL('/claims/new', portal).href);
  // The portal has signed us out. A selector transition leads back to the sign-in node.
  if (await page.locator('#password').isVisible()) return;

  for (const fields of [
    { 'Claim number': claim.id, 'Member id': claim.member },
    { 'Date of service': claim.date, Amount: claim.amount },
  ]) {
    for (const [label, text] of Object.entries(fields)) await page.getByLabel(label).fill(text);
    await page.getByRole('button', { name: 'Continue' }).click();
  }
  await page.getByRole('heading', { name: 'New claim: review' }).waitFor();
  return handoff({ to: 'submit_claim', summary: `Claim ${claim.id}.` });
};
