import { selectorProblem } from '../playwright/host/server.ts';
import { ProblemsError } from '../workflow/parse/problems.ts';
import type { FoundWorkflow } from '../workflow/validate/find.ts';
import { validateFolder, type LoadedFolder } from '../workflow/validate/load.ts';

/** Loads a workflow that is valid enough to start, or throws an error that lists every problem. */
export function loadRunnable(location: string, changes?: Record<string, string>): LoadedFolder & FoundWorkflow {
  const { workflow, ...loaded } = validateFolder(location, { selectorProblem }, changes);
  if (!workflow) throw new ProblemsError(loaded.problems);
  return { ...loaded, workflow };
}
