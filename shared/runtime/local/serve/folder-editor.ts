import { isDeepStrictEqual } from 'node:util';
import { stringify } from 'yaml';
import { restoreInto } from '../../../authoring/restore.ts';
import { NotScriptable } from '../../../authoring/code.ts';
import { editFolder, inspectFolder } from '../../../authoring/edit-folder.ts';
import { writeNewWorkflow } from '../../../authoring/new-workflow.ts';
import { propose, type Proposal } from '../../../authoring/propose.ts';
import { writeInto } from '../../../authoring/write-files.ts';
import { loadRunnable } from '../../../authoring/runnable.ts';
import { browserNodeOf } from '../../../authoring/write-script.ts';
import type { NodeSettings } from '../../../contract/api.ts';
import type { Restored } from '../../../contract/versions.ts';
import type { EditResult, NewWorkflowBody, SourceEdit } from '../../../contract/source.ts';
import { ConflictError, InputError } from '../../../core/errors.ts';
import { own } from '../../../core/json.ts';
import { selectorProblem } from '../../../playwright/host/server.ts';
import type { Editor } from '../../../runs/service.ts';
import type { Storage } from '../../../storage/ports.ts';
import type { Bundle } from '../../../workflow/bundle/bundle.ts';
import { readDraft } from '../../../workflow/bundle/folder.ts';
import { editNode, type Edit } from '../../../workflow/edit/edit.ts';
import { nodeSettingsOf, whyReadOnly } from '../../../workflow/edit/node-settings.ts';
import { findNode } from '../../../workflow/model/graph.ts';
import { validateFolder, type LoadedFolder } from '../../../workflow/validate/load.ts';
import type { WorkflowFolders } from './workflow-folders.ts';

export class FolderEditor implements Editor {
  readonly #folders: WorkflowFolders;
  readonly #storage: Storage;

  constructor(folders: WorkflowFolders, storage: Storage) {
    this.#folders = folders;
    this.#storage = storage;
  }

  create({ name, title }: NewWorkflowBody): void {
    const text = stringify({ title, nodes: {} }, { lineWidth: 0, singleQuote: true });
    writeNewWorkflow(this.#folders.newFolder(name), new Map([['workflow.yaml', text]]), `${name}-2`);
  }

  inspect(name: string): ReturnType<Editor['inspect']> {
    return inspectFolder(this.#folders.folderOf(name));
  }

  edit(name: string, edits: SourceEdit[], mode: 'check' | 'save' | 'force'): EditResult {
    return editFolder(this.#folders.folderOf(name), edits, mode);
  }

  changeNode(name: string, key: string, revision: string, changes: Partial<NodeSettings>): string[] {
    const { workflow, bundle, folder, problems: before } = loadRunnable(this.#folders.folderOf(name));
    const node = findNode(workflow, key);
    const refusal = whyReadOnly(bundle, node);
    if (refusal !== null) throw new InputError(refusal);
    const current = nodeSettingsOf(node);
    if (current.revision !== revision)
      throw new ConflictError('This node has changed on disk since you opened it. Nothing was saved.');

    const changed = Object.entries(changes).filter(
      ([field, value]) => JSON.stringify(value) !== JSON.stringify(own(current, field)),
    );
    const edits = changed.map(([field, value]): Edit => [
      [field],
      isDeepStrictEqual(value, {}) ? undefined : (value ?? undefined),
    ]);
    const edited = (): LoadedFolder => validateFolder(folder, { selectorProblem }, editNode(bundle, node.key, edits));
    // The default of `onScriptFailure` depends on other fields, so an unchanged choice may have to be written out.
    const after = edited().workflow?.nodes.get(node.key);
    if (changes.onScriptFailure && own(after, 'onScriptFailure') !== changes.onScriptFailure)
      edits.push([['onScriptFailure'], changes.onScriptFailure]);
    const known = new Set(before.map(({ message }) => message));
    const problems = edited().problems.filter(({ message }) => !known.has(message));
    const errors = problems.filter(({ severity }) => severity !== 'warning');
    if (errors.length > 0) throw new InputError(errors.map(({ message }) => message).join('\n'));
    writeInto(folder, editNode(bundle, node.key, edits));
    return problems.map(({ message }) => message);
  }

  async proposeScript(name: string, key: string): Promise<Proposal & { isARepair: boolean }> {
    const folder = this.#folders.folderOf(name);
    const isARepair = browserNodeOf(loadRunnable(folder).workflow, key).script !== undefined;
    try {
      return { ...(await propose(this.#storage, folder, key, { repair: isARepair })), isARepair };
    } catch (cause) {
      throw cause instanceof NotScriptable ? new ConflictError(cause.message, { cause }) : cause;
    }
  }

  async attachScript(name: string, key: string, seen: string): Promise<void> {
    const { folder, files, diff } = await this.proposeScript(name, key);
    if (diff !== seen)
      throw new ConflictError('The proposed script has changed, because the files or the runs have. Review it again.');
    writeInto(folder, files);
  }

  filesOf(name: string): Bundle {
    return readDraft(this.#folders.folderOf(name));
  }

  restore(name: string, version: Bundle): Promise<Restored> {
    return restoreInto(this.#storage, this.#folders.folderOf(name), version);
  }
}
