import path from 'node:path';
import type { Bundle } from '../bundle/bundle.ts';
import { readFolder } from '../bundle/folder.ts';
import { validate, type Validation, type ValidationOptions } from './validate.ts';

/** `folder` is absolute, and `location` is the same folder as the user typed it. */
export type LoadedFolder = Validation & { bundle: Bundle; folder: string; location: string };

/** Each problem's file path starts with `location` as the user typed it, so that a terminal can open the file. */
export function validateFolder(
  location: string,
  options: ValidationOptions,
  changes?: Record<string, string>,
): LoadedFolder {
  const { folder, ...bundle } = readFolder(location, changes);
  const validation = validate(bundle, options);
  const problems = validation.problems.map((problem) => ({ ...problem, file: path.join(folder, problem.file) }));
  return { ...validation, problems, bundle, folder: path.resolve(folder), location: folder };
}
