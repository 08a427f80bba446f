import { claimRows, filingSides } from './filing.ts';
import { compare } from './report.ts';

const { plain, stepwright } = await filingSides((round) => claimRows(round ? 100 : 4), { delayMs: 300, lanes: 4 });
await compare(
  '100 rows in 4 lanes, at 300 ms a page: times as fast',
  'A plain Playwright loop',
  { plain, stepwright },
  { atLeast: 2.5, rounds: [6, 9] },
);
