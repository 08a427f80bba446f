import { selectorProblem } from '../shared/playwright/host/server.ts';
import type { FoundWorkflow } from '../shared/workflow/find.ts';
import { validateFolder, type LoadedFolder } from '../shared/workflow/load.ts';
import { formatProblem, ProblemsError } from '../shared/workflow/problems.ts';
import { tell } from './terminal.ts';

/** A broken script is only a warning here: it fails its step, if the run gets there. */
export function loadWorkflow(location: string, changes?: Record<string, string>): ReturnType<typeof runnable> {
  const found = runnable(location, changes);
  for (const problem of found.problems) tell(formatProblem({ ...problem, severity: 'warning' }), 'yellow');
  return found;
}

/** A workflow that can start, or else an error with every problem. */
export function runnable(location: string, changes?: Record<string, string>): LoadedFolder & FoundWorkflow {
  const { workflow, ...loaded } = validateFolder(location, { selectorProblem }, changes);
  if (!workflow) throw new ProblemsError(loaded.problems);
  return { ...loaded, workflow };
}
