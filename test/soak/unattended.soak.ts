import { test } from 'vitest';
import { fetchMonthlyInvoices } from '../runs/jobs.ts';
import { fileNightlyWhileKilling } from '../workflows/nightly-killing.ts';

const seed = Number(process.env.SEED ?? Date.now() % 1e6);

test(`300 nightly claims, with forced moves and 25 kills (SEED=${seed})`, { timeout: 3_000_000 }, async () => {
  await fileNightlyWhileKilling({ claims: 300, kills: 25, seed });
});

test('the monthly invoices of 40 accounts', { timeout: 1_200_000 }, async () => {
  await fetchMonthlyInvoices(40);
});
