import fs from 'node:fs';
import os from 'node:os';

export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

/** Prints the median and the spread, and fails the process if the median misses a target. */
export function report(work, beside, figures, { atMost = Infinity, atLeast = 0, digits = 2 } = {}) {
  const [middle, least, most] = [median(figures), Math.min(...figures), Math.max(...figures)].map((figure) =>
    figure.toFixed(digits),
  );
  const target = atMost < Infinity ? `at most ${atMost}` : atLeast > 0 ? `at least ${atLeast}` : 'none';
  const isMissed = !(Number(middle) <= atMost && Number(middle) >= atLeast);
  const row = [work, beside, `${middle} (${least} to ${most})`, target + (isMissed ? ': MISSED' : '')];
  console.log(`\n${row.join(' | ')}\n`);
  if (process.env.BENCH_ROWS) fs.appendFileSync(process.env.BENCH_ROWS, `${JSON.stringify(row)}\n`);
  if (isMissed) process.exitCode = 1;
}

/** Runs the sides in turns, after a warm-up, and gives each round's figures by side. A side gives its milliseconds. */
export async function inTurns(rounds, sides) {
  const all = [];
  for (let round = 0; round <= rounds; round++) {
    const [names, ms] = [Object.keys(sides), {}];
    for (const name of round % 2 ? names : names.toReversed()) ms[name] = await sides[name]();
    console.log(
      `${round ? `Round ${round}` : 'Warm-up'}: ${names.map((name) => `${name} ${ms[name].toFixed(ms[name] < 100 ? 2 : 0)} ms`).join(', ')}`,
    );
    if (round > 0) all.push(ms);
  }
  return {
    ratios: (work, beside) => all.map((ms) => ms[work] / ms[beside]),
    differences: (work, beside) => all.map((ms) => ms[work] - ms[beside]),
  };
}

export async function timed(work) {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

/** It is removed when the process ends. */
export function scratchFolder() {
  const folder = fs.mkdtempSync(`${os.tmpdir()}/sw-bench-`);
  process.on('exit', () => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}
