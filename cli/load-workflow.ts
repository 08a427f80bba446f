import { loadRunnable } from '../shared/authoring/runnable.ts';
import { formatProblem } from '../shared/workflow/parse/problems.ts';
import { warn } from './terminal.ts';

/** A broken script is only a warning here: it fails its step, if the run gets there. */
export function loadWorkflow(location: string, changes?: Record<string, string>): ReturnType<typeof loadRunnable> {
  const found = loadRunnable(location, changes);
  for (const problem of found.problems) warn(formatProblem({ ...problem, severity: 'warning' }));
  return found;
}
