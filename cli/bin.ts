#!/usr/bin/env node
// An older Node cannot parse the rest of the program, so it is imported after the version check.
import { nodeProblem } from '../shared/core/node-version.ts';

const problem = nodeProblem();
if (problem) {
  console.error(problem);
  process.exitCode = 1;
} else await import('./main.ts');
