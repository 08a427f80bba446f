#!/usr/bin/env node
// An older Node cannot parse the rest of the program, so it is imported after the version check.
import module from 'node:module';
import path from 'node:path';
import { cacheFolder } from '../shared/core/cache-folder.ts';
import { nodeProblem } from '../shared/core/node-version.ts';

const problem = nodeProblem();
if (problem) {
  console.error(problem);
  process.exitCode = 1;
} else {
  // Compiling Playwright and the engine would take a third of a short run. Node's default folder is shared between users.
  module.enableCompileCache(path.join(cacheFolder(process.env), 'compiled'));
  await import('./main.ts');
}
