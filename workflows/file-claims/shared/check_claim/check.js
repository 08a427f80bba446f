const ledger = require('../ledger.js');

/**
 * A submit failed or was cut off. This asks the portal what became of the claim.
 * @type {import('stepwright').PageScript<{ portal: string, claim: ledger.Claim }>}
 */
module.exports = async ({ page, args: { portal, claim } }) => {
  const { id } = claim;
  // With no entry it was never sent, and gets another turn. With a result, there is nothing to ask.
  if (ledger.find(id)?.status !== 'sent') return;

  await page.goto(portal);
  await page.locator('table[aria-busy=false]').waitFor();
  const row = page.getByRole('row').filter({ has: page.getByRole('cell', { name: id, exact: true }) });
  const [, status, reference] = await row.getByRole('cell').allInnerTexts();

  if (status === 'filed') ledger.record({ id, status, reference });
  else if (status === 'rejected') ledger.record({ id, status, reason: 'See the portal.' });
  // The request may still be on its way, so sending it again could file it twice. A person decides.
  else ledger.record({ id, status: 'unknown', reason: 'It was sent, but the portal does not list it.' });
};
