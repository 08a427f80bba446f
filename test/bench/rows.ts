import { claimRows, filingSides } from './filing.ts';
import { compare } from './report.ts';

const sides = await filingSides((round) => claimRows(round ? 100 : 3), { delayMs: 0 });
await compare('100 rows in one lane, with no delays', 'A plain Playwright loop', sides, {
  atMost: 1.15,
  rounds: [6, 15],
});
