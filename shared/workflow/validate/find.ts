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
  const found = loaded.flatMap(({ workflow, bundle }) => (workflow ? [{ workflow, bundle }] : []));
  checkSharedIds(
    found.map(({ workflow }) => workflow),
    warn,
  );
  return found;
}

/** A copy keeps the id. That is right for a second version of a job, and wrong for a new job. */
export function checkSharedIds(workflows: Workflow[], warn: (text: string) => void): void {
  for (const [id, sharing] of Map.groupBy(workflows, (workflow) => workflow.id)) {
    if (sharing.length === 1) continue;
    const cause = `${sharing.map(({ name }) => name).join(' and ')} have the same id, "${id}"`;
    const remedy = 'If they do different work, give each its own id.';
    const triggerIds = sharing.flatMap(({ triggers }) => triggers.filter(({ enabled }) => enabled).map(({ id }) => id));
    if (new Set(triggerIds).size < triggerIds.length) {
      throw new InputError(
        `${cause}, and the same trigger, so an event would start only one of them. ${remedy} Otherwise, set enabled: false on all but one.`,
      );
    }
    warn(`${cause}, so they share their once keys. ${remedy}`);
  }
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

export function isWorkflow(folder: string): boolean {
  return [...workflowFileNames, 'src/flows'].some((name) => fs.existsSync(path.join(folder, name)));
}
