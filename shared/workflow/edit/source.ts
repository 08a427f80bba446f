// A workflow's files as the API shows them.
import { isUtf8 } from 'node:buffer';
import { isCollection, isNode, isPair, isScalar, LineCounter } from 'yaml';
import type { SourceFile, SourceProblem, WorkflowSource } from '../../contract/source.ts';
import { InputError, NotFoundError } from '../../core/errors.ts';
import { shortHash } from '../../core/hash.ts';
import type { Json } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { suggest } from '../../core/text.ts';
import { isKeenProject, workflowFileNames, type Bundle } from '../bundle/bundle.ts';
import { KeenProject } from '../keen/project.ts';
import { parseBounded } from '../parse/bounded-yaml.ts';
import type { Problem } from '../parse/problems.ts';
import { writtenValueOf } from './edit.ts';
import { plainTextOf } from './file-text.ts';
import { keenIsReadOnly } from './node-settings.ts';

export function sourceOf(bundle: Bundle, problems: Problem[]): WorkflowSource {
  return {
    file: workflowFileNames.find((name) => bundle.files.has(name)) ?? null,
    value: valueOrNull(bundle),
    files: textFilesOf(bundle),
    problems: placeProblems(bundle, problems),
    readOnly: isKeenProject(bundle) ? keenIsReadOnly : null,
  };
}

export function sourceFileOf(bundle: Bundle, file: string): SourceFile {
  const [bytes, known] = [bundle.files.get(file), textFilesOf(bundle)];
  if (!bytes || !known.includes(file))
    throw new NotFoundError(`The workflow has no text file ${file}. ${suggest(file, known)}`);
  return { text: plainTextOf(file, bytes), revision: revisionOf(bytes) };
}

export function revisionOf(bytes: Buffer): string {
  return shortHash(bytes, 16);
}

/** Adds to each problem in the workflow file the field that it is about. */
export function placeProblems({ files }: Bundle, problems: Problem[]): SourceProblem[] {
  const file = problems.find((each) => workflowFileNames.includes(each.file))?.file;
  const bytes = file && files.get(file);
  const paths = bytes && isUtf8(bytes) ? pathsByPosition(file, plainTextOf(file, bytes)) : new Map<string, string[]>();
  return problems.map((problem) => ({
    ...problem,
    severity: problem.severity === 'warning' ? 'warning' : 'error',
    path: (problem.file === file && paths.get(`${problem.line}:${problem.column}`)) || [],
  }));
}

function pathsByPosition(file: string, text: string): Map<string, string[]> {
  const [lines, paths] = [new LineCounter(), new Map<string, string[]>()];
  const visit = (parent: unknown, above: string[]): void => {
    if (!isCollection(parent)) return;
    parent.items.forEach((item, index) => {
      const marker = isPair(item) ? item.key : item;
      const path = [...above, isPair(item) && isScalar(marker) ? String(marker.value) : String(index)];
      const { line, col } = lines.linePos((isNode(marker) && marker.range?.[0]) || 0);
      paths.set(`${line}:${col}`, path);
      visit(isPair(item) ? item.value : item, path);
    });
  };
  visit(parseBounded(text, file.endsWith('.json'), lines).contents, []);
  return paths;
}

function valueOrNull(bundle: Bundle): Json {
  try {
    return isKeenProject(bundle) ? (new KeenProject(bundle).value ?? null) : writtenValueOf(bundle);
  } catch (error) {
    if (error instanceof InputError) return null;
    throw error;
  }
}

/** A file that could not be sent back in one request is left out. */
function textFilesOf({ files }: Bundle): string[] {
  const isText = (bytes: Buffer): boolean => bytes.length <= limits.requestBytes && isUtf8(bytes) && !bytes.includes(0);
  return [...files].flatMap(([file, bytes]) => (!file.startsWith('built/') && isText(bytes) ? [file] : [])).sort();
}
