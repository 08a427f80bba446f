// The CPU time and the memory for each item of a loop and of a batch, when there are ten times as many.
import { execFileSync } from 'node:child_process';
import { compare, report } from './report.ts';

const goal = { atMost: 1.2 };
const cases = [
  ['loop', 'inputs', 'assign', 200],
  ['loop', 'inputs', 'script', 200],
  ['batch', 'inputs', 'assign', 1000],
  ['batch', 'file', 'assign', 1000],
  ['batch', 'variable', 'script', 1000],
];

/** Each list has a process of its own, since a process has only one peak of memory. */
function measure(work, count) {
  const args = [...process.execArgv, `${import.meta.dirname}/one-list.ts`, ...work, String(count)];
  const { ms, idleBytes, peakBytes, recordBytes } = JSON.parse(
    execFileSync(process.execPath, args, { encoding: 'utf8' }),
  );
  console.log(
    `${work.join(' ')} ${count}: ${(ms / count).toFixed(2)} ms each, ${Math.round(peakBytes / 2 ** 20)} MB at the peak`,
  );
  return { ms: ms / count, bytes: (peakBytes - idleBytes) / count, recordBytes };
}

for (const [type, source, body, usual] of cases) {
  const results = { tenfold: [], usual: [] };
  const side = (name, count) => (round) => (results[name][round] = measure([type, source, body], count)).ms;
  const sides = { tenfold: side('tenfold', usual * 10), usual: side('usual', usual) };
  const [many, few] = [usual * 10, usual].map((count) => count.toLocaleString('en'));
  const work = `Each of ${many} items: ${type}, ${source}, ${body}`;
  await compare(work, `Each of ${few}`, sides, { ...goal, rounds: [6, 31] });
  if (type === 'loop') continue;

  // Round 0 is the warm-up.
  const ratios = (figure) =>
    results.tenfold.map((result, round) => result[figure] / results.usual[round][figure]).slice(1);
  report('The memory for each', `Each of ${few}`, ratios('bytes'), goal);
  report("The run's record, without its data", `That of ${few}`, ratios('recordBytes'), goal);
}
