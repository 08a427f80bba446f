// The CPU time and the memory for each item of a loop and of a batch, when there are ten times as many.
import { execFileSync } from 'node:child_process';
import { isPrecise, report } from './report.ts';

const [goal, mostRounds] = [{ atMost: 1.2 }, 31];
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
  const all = [];
  const ratios = (figure) => all.map((round) => round.get(usual * 10)[figure] / round.get(usual)[figure]);
  while (all.length < mostRounds && !isPrecise(ratios('ms'), goal)) {
    const counts = all.length % 2 ? [usual * 10, usual] : [usual, usual * 10];
    all.push(new Map(counts.map((count) => [count, measure([type, source, body], count)])));
  }
  const [many, few] = [usual * 10, usual].map((count) => count.toLocaleString('en'));
  report(`Each of ${many} items: ${type}, ${source}, ${body}`, `Each of ${few}`, ratios('ms'), goal);
  if (type === 'loop') continue;
  report('The memory for each', `Each of ${few}`, ratios('bytes'), goal);
  report("The run's record, without its data", `That of ${few}`, ratios('recordBytes'), goal);
}
