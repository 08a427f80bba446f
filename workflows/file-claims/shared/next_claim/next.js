const { handoff } = require('stepwright');
const ledger = require('../ledger.js');

/** @type {import('stepwright').PageScript<{ claims: ledger.Claim[] }>} */
module.exports = async ({ args }) => {
  const entries = ledger.entries();
  const statuses = new Map(entries.map(({ id, status }) => [id, status]));
  const claim = args.claims.find(({ id }) => (statuses.get(id) ?? 'sent') === 'sent');
  if (claim) {
    const to = statuses.has(claim.id) ? 'check_claim' : 'fill_claim';
    return handoff({ to, summary: `Claim ${claim.id}.`, variables: [{ name: 'claim', value: claim }] });
  }

  const variables = ['filed', 'rejected', 'unknown'].map((name) => ({
    name,
    value: entries
      .filter(({ status }) => status === name)
      .map(({ id, reference, reason }) => ({ id, reference, reason })),
  }));
  return handoff({ to: 'done', summary: 'Every claim has a result.', variables });
};
