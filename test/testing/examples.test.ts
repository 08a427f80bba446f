import fs from 'node:fs';
import { expect, test } from 'vitest';
import { testNamesIn } from '../../shared/testing/saved/folder.ts';
import { expectOnlyTheRightFieldToPass, mutations } from './mutations.ts';

test('every example has a saved test, and a mutation for the soak to try', () => {
  const examples = fs.readdirSync('workflows').sort();
  expect(examples.filter((name) => testNamesIn(`workflows/${name}`).length === 0)).toEqual([]);
  expect(Object.keys(mutations)).toEqual(examples);
});

test.for(['open-balance', 'signed-calls'])('the saved test of %s fails after a wrong edit', expectOnlyTheRightFieldToPass);
