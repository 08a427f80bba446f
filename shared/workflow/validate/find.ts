import fs from 'node:fs';
import path from 'node:path';
import { ignore, InputError } from '../../core/errors.ts';
import { workflowFileNames, type Bundle } from '../bundle/bundle.ts';
import type { Workflow } from '../model/graph.ts';
import { validateFolder } from './load.ts';
import { formatProblem, ProblemsError } from '../parse/problems.ts';
import type { ValidationOptions } from './validate.ts';

export interface FoundWorkflow {
  workflow: Workflow;
  bundle: Bundle;
}

/** Each location is a workflow's folder or a parent of such folders. If any is invalid, this throws all problems. */
export function findWorkflows(
  locations: string[],
  { selectorProblem, warn }: ValidationOptions & { warn: (text: string) => void },
): FoundWorkflow[] {
  const folders = locations.flatMap((location) => workflowFoldersIn(location, warn));
  const loaded = folders.map((folder) => validateFolder(folder, { selectorProblem }));
  const problems = loaded.flatMap((each) => each.problems);
  if (problems.some(({ severity }) => severity !== 'warning')) throw new ProblemsError(problems);
  for (const problem of problems) warn(formatProblem(problem));

  if (loaded.length === 0) {
    throw new InputError(`There is no workflow in [${locations.join(', ')}]. Create one with "stepwright init".`);
  }
  for (const [name, [first, second]] of Map.groupBy(loaded, ({ bundle }) => bundle.name)) {
    if (first && second) throw new InputError(`${first.folder} and ${second.folder} are both "${name}". Rename one.`);
  }
  return loaded.flatMap(({ workflow, bundle }) => (workflow ? [{ workflow, bundle }] : []));
}

export function workflowFoldersIn(location: string, warn: (text: string) => void = ignore): string[] {
  if (isWorkflow(location) || !isFolder(location)) return [location];
  const names = fs.readdirSync(location).filter((name) => !name.startsWith('.') && name !== 'node_modules');
  const folders = names
    .sort()
    .map((name) => path.join(location, name))
    .filter(isFolder);
  for (const folder of folders) if (!isWorkflow(folder)) warn(`${folder} has no workflow.yaml, and is left out.`);
  return folders.filter(isWorkflow);
}

function isFolder(location: string): boolean {
  return fs.statSync(location, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

function isWorkflow(folder: string): boolean {
  return [...workflowFileNames, 'src/flows'].some((name) => fs.existsSync(path.join(folder, name)));
}
