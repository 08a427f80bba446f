import { expect, test } from 'vitest';
import { costsOfListsAmong } from '../support/stored-runs.ts';

test('a filtered list reads about as much among 100,000 runs as among 10,000', { timeout: 1_800_000 }, async () => {
  const [usual, tenfold] = [await costsOfListsAmong(10_000), await costsOfListsAmong(100_000)];
  console.table({ '10,000': usual, '100,000': tenfold });
  expect(Object.keys(usual).filter((name) => tenfold[name] > 1.2 * usual[name])).toEqual([]);
});
