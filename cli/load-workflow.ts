import { selectorProblem } from '../shared/playwright/host/server.ts';
import type { Bundle } from '../shared/workflow/bundle.ts';
import type { Workflow } from '../shared/workflow/graph.ts';
import { validateFolder } from '../shared/workflow/load.ts';
import { formatProblem, ProblemsError } from '../shared/workflow/problems.ts';
import { tell } from './terminal.ts';

/** A workflow that can start. A broken script is only a warning here: it fails its step, if the run gets there. */
export function loadWorkflow(location: string): { workflow: Workflow; bundle: Bundle; folder: string } {
  const { workflow, problems, bundle, folder } = validateFolder(location, { selectorProblem });
  if (!workflow) throw new ProblemsError(problems);
  for (const problem of problems) tell(formatProblem({ ...problem, severity: 'warning' }), 'yellow');
  return { workflow, bundle, folder };
}
