/** Prints the median and the spread, and fails the process if the median misses the target. */
export function reportRatios(work, beside, ratios, target) {
  const sorted = ratios.toSorted((a, b) => a - b);
  const [least, median, most] = [sorted[0], sorted[sorted.length >> 1], sorted.at(-1)].map((ratio) => ratio.toFixed(2));
  console.log(`\n${work}: ${median} times ${beside} (median; ${least} to ${most}). The target is ${target}.\n`);
  if (Number(median) > target) process.exitCode = 1;
}
