import Chat from 'system/chat';

/** Adds up what is left to pay on `dictionary.invoices`. */
export function exec() {
  /** @type {{ details: { id: string, cents: number, paidCents: number } }[]} */
  const invoices = dictionary.invoices;
  const unpaid = invoices.map(({ details }) => details).filter(({ cents, paidCents }) => paidCents < cents);
  Chat.writeOut(`${unpaid.length} of ${invoices.length} invoices are unpaid.`);
  return {
    unpaid: unpaid.map(({ id }) => id),
    owedCents: unpaid.reduce((sum, { cents, paidCents }) => sum + cents - paidCents, 0),
  };
}
