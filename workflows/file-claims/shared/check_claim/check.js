const ledger = require('../ledger.js');

/**
 * A submit failed or was interrupted. This looks up the claim's status on the portal.
 * @type {import('stepwright').PageScript<{ portal: string, claim: ledger.Claim }>}
 */
module.exports = async ({ page, args: { portal, claim } }) => {
  const { id } = claim;
  // A claim with no entry was never sent, so it is tried again. One with a result needs no check.
  if (ledger.find(id)?.status !== 'sent') return;

  await page.goto(portal);
  await page.locator('table[aria-busy=false]').waitFor();
  const row = page.getByRole('row').filter({ has: page.getByRole('cell', { name: id, exact: true }) });
  const [, status, reference] = await row.getByRole('cell').allInnerTexts();

  if (status === 'filed') ledger.record({ id, status, reference });
  else if (status === 'rejected') ledger.record({ id, status, reason: 'See the portal.' });
  // The request may still be in flight, so sending it again could file the claim twice. A person must decide.
  else ledger.record({ id, status: 'unknown', reason: 'It was sent, but the portal does not list it.' });
};
