import fs from 'node:fs';
import os from 'node:os';

export function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The whole range of fewer figures holds the median with less than 95% confidence. */
const fewestFigures = 6;

/** The 95% confidence interval of the median, from the figures' ranks, so it assumes nothing of their distribution. */
function intervalOf(figures) {
  const [sorted, count] = [figures.toSorted((a, b) => a - b), figures.length];
  let [rank, chance, below] = [0, 0.5 ** count, 0.5 ** count];
  while ((below += chance *= (count - rank) / (rank + 1)) <= 0.025) rank++;
  return [sorted[rank], sorted[count - 1 - rank]];
}

/** What a target allows beyond the baseline. An interval that is wider cannot tell the two apart. */
function isPrecise(figures, { atMost, atLeast, isRatio = true }) {
  const [low, high] = intervalOf(figures);
  const margin = Math.abs((atMost ?? atLeast ?? Infinity) - 1);
  return !isRatio || (figures.length >= fewestFigures && high - low < margin);
}

/** Prints the median and its interval, and fails the process if the median misses a target. */
export function report(work, beside, figures, goal = {}) {
  const { atMost = Infinity, atLeast = 0, digits = 2 } = goal;
  const [middle, low, high] = [median(figures), ...intervalOf(figures)].map((figure) => figure.toFixed(digits));
  const target = atMost < Infinity ? `at most ${atMost}` : atLeast > 0 ? `at least ${atLeast}` : 'none';
  const isMissed = !(Number(middle) <= atMost && Number(middle) >= atLeast);
  const rounds = `${figures.length}${isPrecise(figures, { isRatio: digits > 0, ...goal }) ? '' : ', too few'}`;
  const row = [work, beside, `${middle} (${low} to ${high})`, rounds, target + (isMissed ? ': MISSED' : '')];
  console.log(`\n${row.join(' | ')}\n`);
  if (process.env.BENCH_ROWS) fs.appendFileSync(process.env.BENCH_ROWS, `${JSON.stringify(row)}\n`);
  if (isMissed) process.exitCode = 1;
}

/** Runs the sides in turns, after a warm-up, and gives each round's figures by side. A side gives its milliseconds. */
export async function inTurns(rounds, sides, needsMore = () => false) {
  const all = [];
  const figures = {
    ratios: (work, beside) => all.map((ms) => ms[work] / ms[beside]),
    differences: (work, beside) => all.map((ms) => ms[work] - ms[beside]),
  };
  for (let round = 0; round <= rounds || needsMore(figures); round++) {
    const [names, ms] = [Object.keys(sides), {}];
    for (const name of round % 2 ? names : names.toReversed()) ms[name] = await sides[name](round);
    console.log(
      `${round ? `Round ${round}` : 'Warm-up'}: ${names.map((name) => `${name} ${ms[name].toFixed(ms[name] < 100 ? 2 : 0)} ms`).join(', ')}`,
    );
    if (round > 0) all.push(ms);
  }
  return figures;
}

/**
 * Reports the ratio of the first side's time to the second's. Rounds are added, within `rounds`, until the interval
 * is narrower than the target's margin. Whether the target is met has no say in when it stops.
 */
export async function compare(work, beside, sides, { rounds: [least, most] = [9, 61], ...goal }) {
  const ratiosOf = ({ ratios }) => ratios(...Object.keys(sides));
  const needsMore = (figures) => ratiosOf(figures).length < most && !isPrecise(ratiosOf(figures), goal);
  report(work, beside, ratiosOf(await inTurns(least, sides, needsMore)), goal);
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
