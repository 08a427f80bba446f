import path from 'node:path';
import { selectorProblem } from '../shared/playwright/host/server.ts';
import type { Bundle } from '../shared/workflow/bundle.ts';
import { readFolder } from '../shared/workflow/folder.ts';
import type { Workflow } from '../shared/workflow/graph.ts';
import { formatProblem, ProblemsError } from '../shared/workflow/problems.ts';
import { validate, type Validation } from '../shared/workflow/validate.ts';
import { tell } from './terminal.ts';

/** Problems name their files as the user named the folder, so that a terminal can open them. */
export function validateFolder(location: string, modelFree?: boolean): Validation & { bundle: Bundle; folder: string } {
  const { folder, ...bundle } = readFolder(location);
  const validation = validate(bundle, { selectorProblem, modelFree });
  const problems = validation.problems.map((problem) => ({ ...problem, file: path.join(folder, problem.file) }));
  return { ...validation, problems, bundle, folder: path.resolve(folder) };
}

/** A workflow that can start. A broken script is only a warning here: it fails its step, if the run gets there. */
export function loadWorkflow(location: string): { workflow: Workflow; bundle: Bundle; folder: string } {
  const { workflow, problems, bundle, folder } = validateFolder(location);
  if (!workflow) throw new ProblemsError(problems);
  for (const problem of problems) tell(formatProblem({ ...problem, severity: 'warning' }), 'yellow');
  return { workflow, bundle, folder };
}
