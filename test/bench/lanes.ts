import { claimRows, filingSides } from './filing.ts';
import { compare } from './report.ts';

const { plain, stepwright } = await filingSides((round) => claimRows(round ? 100 : 4), { delayMs: 300, lanes: 4 });
// The loop's time is nearly all waiting, and hardly varies, so three of its long rounds are enough.
await compare(
  '100 rows in 4 lanes, at 300 ms a page: times as fast',
  'A plain Playwright loop',
  { plain, stepwright },
  { atLeast: 2.5, rounds: [3, 6] },
);
