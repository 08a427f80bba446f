// The CPU time and the memory for each item of a loop and of a batch, when there are ten times as many.
import { execFileSync } from 'node:child_process';
import { report } from './report.ts';

const rounds = 6;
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
  const all = Array.from({ length: rounds }, (_, round) => {
    const counts = round % 2 ? [usual * 10, usual] : [usual, usual * 10];
    return new Map(counts.map((count) => [count, measure([type, source, body], count)]));
  });
  const ratios = (figure) => all.map((round) => round.get(usual * 10)[figure] / round.get(usual)[figure]);
  const [many, few] = [usual * 10, usual].map((count) => count.toLocaleString('en'));
  report(`Each of ${many} items: ${type}, ${source}, ${body}`, `Each of ${few}`, ratios('ms'), { atMost: 1.2 });
  if (type === 'loop') continue;
  report('The memory for each', `Each of ${few}`, ratios('bytes'), { atMost: 1.2 });
  report("The run's record, without its data", `That of ${few}`, ratios('recordBytes'), { atMost: 1.2 });
}
