import { expect, test } from 'vitest';
import { explainRefusal } from '../../shared/runs/questions/refusal.ts';
import { mismatches } from '../../shared/workflow/schemas/user-schema.ts';

test.each([
  [{ pattern: '^\\d{6}$' }, 'must be 6 digits'],
  [{ pattern: '^[A-Z]{2}-\\d{4,8}$' }, 'must be 2 capital letters, then "-", then 4 to 8 digits'],
  [{ pattern: '^[0-9]{3,}$' }, 'must be 3 or more digits'],
  [{ pattern: '^ab+$' }, 'does not have the expected form'],
  [{ pattern: '^(yes|no)$', description: 'Type yes or no.' }, 'does not have the expected form (Type yes or no)'],
])('an answer that lacks %j is refused in words', (schema, words) => {
  const found = mismatches({ type: 'string', ...schema }, '?');
  expect(explainRefusal(found, false)).toBe(`The answer does not fit the question: it ${words}.`);
});
