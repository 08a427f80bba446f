import { test } from 'vitest';
import { fetchMonthlyInvoices } from '../runs/jobs.ts';

test('the monthly invoices of 40 accounts', { timeout: 1_200_000 }, async () => {
  await fetchMonthlyInvoices(40);
});
