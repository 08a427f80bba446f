// Reads and edits a workflow's folder, whether or not the workflow can run.
import fs from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { EditResult, SourceEdit } from '../contract/source.ts';
import { ConflictError, errorCode, InputError, NotFoundError } from '../core/errors.ts';
import type { Json } from '../core/json.ts';
import { lineEnding, suggest } from '../core/text.ts';
import { selectorProblem } from '../playwright/host/server.ts';
import { isKeenProject, workflowFileNames, type Bundle } from '../workflow/bundle/bundle.ts';
import { compile, readDraft, readSources, workflowNameOf, type FolderBundle } from '../workflow/bundle/folder.ts';
import { editWorkflow, writtenValueOf, type Edit } from '../workflow/edit/edit.ts';
import { savedLike } from '../workflow/edit/file-text.ts';
import { keenIsReadOnly } from '../workflow/edit/node-settings.ts';
import { nodesIn } from '../workflow/edit/references.ts';
import { editsToRemove } from '../workflow/edit/remove-node.ts';
import { renaming } from '../workflow/edit/rename-node.ts';
import { placeProblems, revisionOf } from '../workflow/edit/source.ts';
import { lookUp } from '../workflow/expressions/data-paths.ts';
import { BreakingEditError, ProblemsError, type Problem } from '../workflow/parse/problems.ts';
import { nodeKey } from '../workflow/parse/read-nodes.ts';
import { validate } from '../workflow/validate/validate.ts';
import { pathInside, writeInto } from './write-files.ts';

/** A folder that cannot be read or compiled has that as its problem. */
export function inspectFolder(
  folder: string,
  changes?: Record<string, string>,
): { bundle: Bundle; problems: Problem[] } {
  let bundle: FolderBundle = { folder, name: workflowNameOf(folder), files: new Map() };
  try {
    bundle = readSources(folder, changes);
    return { bundle, problems: validate(compile(bundle), { selectorProblem }).problems };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    if (error instanceof ProblemsError)
      return {
        bundle,
        problems: error.problems.map((each) => ({ ...each, file: path.relative(fs.realpathSync(folder), each.file) })),
      };
    return { bundle, problems: [{ file: '.', line: 1, column: 1, severity: 'error', message: error.message }] };
  }
}

/** Makes all of the edits or none. `check` writes nothing, and `force` lets them stop a workflow that can run now. */
export function editFolder(folder: string, edits: SourceEdit[], mode: 'check' | 'save' | 'force'): EditResult {
  const draft = new FolderDraft(folder);
  for (const edit of edits) draft.apply(edit);
  const { bundle, problems } = inspectFolder(folder, draft.filesToCheck());
  const errors = errorsIn(problems);
  if (mode === 'save' && errors.length > 0 && errorsIn(inspectFolder(folder).problems).length === 0)
    throw new BreakingEditError(errors);
  if (mode !== 'check') draft.save();
  return { problems: placeProblems(bundle, problems), notes: draft.notes };
}

function errorsIn(problems: Problem[]): Problem[] {
  return problems.filter(({ severity }) => severity !== 'warning');
}

/** A folder with edits that are not written yet. */
class FolderDraft {
  readonly notes: string[] = [];
  readonly #folder: string;
  readonly #bundle: Bundle;
  readonly #changed = new Set<string>();
  readonly #moves: [from: string, to: string][] = [];

  constructor(folder: string) {
    this.#folder = folder;
    this.#bundle = readDraft(folder);
    if (isKeenProject(this.#bundle)) throw new InputError(keenIsReadOnly);
  }

  apply(edit: SourceEdit): void {
    switch (edit.op) {
      case 'test':
        if (isDeepStrictEqual(lookUp(this.#value, edit.path), edit.value)) return;
        throw changedOnDisk(edit.path.join('.') || 'The workflow');
      case 'set':
        return this.#edit([[edit.path, edit.value]]);
      case 'remove':
        return this.#edit([[edit.path, undefined]]);
      case 'addNode':
        return this.#edit([[['nodes', this.#newKey(edit.key)], edit.node]]);
      case 'removeNode':
        return this.#edit(editsToRemove(this.#value, this.#knownKey(edit.key)));
      case 'renameNode':
        return this.#rename(this.#knownKey(edit.key), this.#newKey(edit.to));
      case 'write':
        return this.#write(edit);
    }
  }

  filesToCheck(): Record<string, string> {
    const isMoved = (file: string): boolean => this.#moves.some(([, to]) => file.startsWith(`${to}/`));
    return this.#textsOf([...this.#bundle.files.keys()].filter((file) => this.#changed.has(file) || isMoved(file)));
  }

  /** The workflow file is written last, so that it never names a script that is not there yet. */
  save(): void {
    const isLast = (file: string): number => Number(workflowFileNames.includes(file));
    const move = (from: string, to: string): void =>
      fs.renameSync(pathInside(this.#folder, from), pathInside(this.#folder, to));
    const moved: [string, string][] = [];
    try {
      for (const [from, to] of this.#moves) {
        move(from, to);
        moved.unshift([to, from]);
      }
      writeInto(this.#folder, this.#textsOf([...this.#changed].sort((a, b) => isLast(a) - isLast(b))));
    } catch (cause) {
      for (const [from, to] of moved) move(from, to);
      if (!errorCode(cause)) throw cause;
      throw new ConflictError(
        `Cannot write to the workflow's folder. Mend that, and save again. (${(cause as Error).message})`,
        { cause },
      );
    }
  }

  get #value(): Json {
    return writtenValueOf(this.#bundle);
  }

  #textsOf(files: string[]): Record<string, string> {
    return Object.fromEntries(files.map((file) => [file, String(this.#bundle.files.get(file))]));
  }

  #edit(edits: Edit[]): void {
    this.#put(editWorkflow(this.#bundle, edits));
  }

  #put(texts: Record<string, string>): void {
    for (const [file, text] of Object.entries(texts)) {
      if (this.#bundle.files.get(file)?.toString() === text) continue;
      this.#bundle.files.set(file, Buffer.from(text));
      this.#changed.add(file);
    }
  }

  #write({ file, text, revision }: SourceEdit & { op: 'write' }): void {
    const bytes = this.#bundle.files.get(file);
    const isOwn = workflowFileNames.includes(file) || file === 'package.json' ? bytes : isScriptPath(file);
    if (!isOwn)
      throw new InputError(`${file} is not a file of the workflow. Name one in shared/ or src/scripts/, with no "..".`);
    // This also refuses a path that a link leads out of the folder.
    const isTaken = fs.existsSync(pathInside(this.#folder, file));
    if (revision === null && (bytes || isTaken)) throw new ConflictError(`${file} exists already. Nothing was saved.`);
    if (revision !== null && revision !== (bytes && revisionOf(bytes))) throw changedOnDisk(file);
    this.#put({ [file]: bytes ? savedLike(file, bytes, text.replace(lineEnding, '\n')) : text });
  }

  #rename(key: string, to: string): void {
    const { edits, scripts, movesFolder, notes } = renaming({ bundle: this.#bundle, workflow: this.#value, key, to });
    this.#edit(edits);
    this.#put(scripts);
    this.notes.push(...notes);
    if (fs.existsSync(path.join(this.#folder, 'tests')))
      this.notes.push(`A saved test that visits the node still expects "${key}". Update it.`);
    if (!movesFolder) return;
    const [from, target] = [`shared/${key}`, `shared/${to}`];
    this.#moves.push([from, target]);
    for (const [file, bytes] of [...this.#bundle.files].filter(([each]) => each.startsWith(`${from}/`))) {
      const moved = target + file.slice(from.length);
      this.#bundle.files.delete(file);
      this.#bundle.files.set(moved, bytes);
      if (this.#changed.delete(file)) this.#changed.add(moved);
    }
  }

  #knownKey(key: string): string {
    const keys = nodesIn(this.#value).map(([each]) => each);
    if (!keys.includes(key)) throw new NotFoundError(`There is no node "${key}". ${suggest(key, keys)}`);
    return key;
  }

  #newKey(key: string): string {
    const [issue] = nodeKey.safeParse(key).error?.issues ?? [];
    if (issue) throw new InputError(`A node's key ${issue.message}.`);
    if (lookUp(this.#value, ['nodes', key]) !== undefined)
      throw new InputError(`There is a node "${key}" already. Choose another key.`);
    return key;
  }
}

function isScriptPath(file: string): boolean {
  const isName = (part: string): boolean => /^[^\\:\p{C}]+$/u.test(part) && !['.', '..', '.git'].includes(part);
  return /^(shared|src\/scripts)\//.test(file) && file.split('/').every(isName);
}

function changedOnDisk(what: string): ConflictError {
  return new ConflictError(`${what} has changed on disk since you read it. Nothing was saved.`);
}
