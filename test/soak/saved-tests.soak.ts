import { test } from 'vitest';
import { expectOnlyTheRightFieldToPass, mutations } from '../testing/mutations.ts';

test.for(Object.keys(mutations))('the saved test of %s fails after a wrong edit', expectOnlyTheRightFieldToPass);
