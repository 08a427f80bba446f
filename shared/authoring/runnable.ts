import { selectorProblem } from '../playwright/host/server.ts';
import { ProblemsError } from '../workflow/parse/problems.ts';
import type { FoundWorkflow } from '../workflow/validate/find.ts';
import { validateFolder, type LoadedFolder } from '../workflow/validate/load.ts';

/** A workflow that can start, or else an error with every problem. */
export function runnable(location: string, changes?: Record<string, string>): LoadedFolder & FoundWorkflow {
  const { workflow, ...loaded } = validateFolder(location, { selectorProblem }, changes);
  if (!workflow) throw new ProblemsError(loaded.problems);
  return { ...loaded, workflow };
}
