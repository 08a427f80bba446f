/** Aligns two lists in order, for the highest total score. A score of 0 means that two items cannot be paired. */
export function align<A, B>(left: A[], right: B[], score: (a: A, b: B) => number): [A | undefined, B | undefined][] {
  const scores = left.map((a) => right.map((b) => score(a, b)));
  const best = Array.from({ length: left.length + 1 }, () => Array<number>(right.length + 1).fill(0));
  const at = (table: number[][], i: number, j: number): number => table[i]?.[j] ?? 0;
  for (let i = left.length - 1; i >= 0; i--) {
    for (let j = right.length - 1; j >= 0; j--) {
      const ifPaired = at(scores, i, j) + at(best, i + 1, j + 1);
      best[i]?.splice(j, 1, Math.max(at(best, i + 1, j), at(best, i, j + 1), ifPaired));
    }
  }

  const pairs: [A | undefined, B | undefined][] = [];
  for (let i = 0, j = 0; i < left.length || j < right.length;) {
    if (at(scores, i, j) > 0 && at(best, i, j) === at(scores, i, j) + at(best, i + 1, j + 1))
      pairs.push([left[i++], right[j++]]);
    else if (j < right.length && at(best, i, j) === at(best, i, j + 1)) pairs.push([undefined, right[j++]]);
    else pairs.push([left[i++], undefined]);
  }
  return pairs;
}
