import { NotScriptable } from '../../../authoring/code.ts';
import { propose, writeInto, type Proposal } from '../../../authoring/propose.ts';
import { loadRunnable } from '../../../authoring/runnable.ts';
import { browserNodeOf } from '../../../authoring/write-script.ts';
import type { NodeSettings } from '../../../contract/api.ts';
import type { Restored } from '../../../contract/versions.ts';
import { ConflictError, InputError } from '../../../core/errors.ts';
import { own, type JsonObject } from '../../../core/json.ts';
import { selectorProblem } from '../../../playwright/host/server.ts';
import type { Editor } from '../../../runs/service.ts';
import { restoreInto } from '../../../runs/versions/restore.ts';
import type { Storage } from '../../../storage/ports.ts';
import type { Bundle } from '../../../workflow/bundle/bundle.ts';
import { readFolder } from '../../../workflow/bundle/folder.ts';
import { editNode, type Edit } from '../../../workflow/edit/edit.ts';
import { nodeSettingsOf, whyReadOnly } from '../../../workflow/edit/node-settings.ts';
import { findNode } from '../../../workflow/model/graph.ts';
import { validateFolder } from '../../../workflow/validate/load.ts';
import type { WorkflowFolders } from './workflow-folders.ts';

export class FolderEditor implements Editor {
  readonly #folders: WorkflowFolders;
  readonly #storage: Storage;

  constructor(folders: WorkflowFolders, storage: Storage) {
    this.#folders = folders;
    this.#storage = storage;
  }

  async changeNode(name: string, key: string, revision: string, changes: Partial<NodeSettings>): Promise<void> {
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
    const edits = changed.flatMap(([field, value]): Edit[] =>
      field === 'props' && value
        ? propEdits(current.props ?? {}, value as JsonObject)
        : [[[field], value ?? undefined]],
    );
    // The default of `onScriptFailure` depends on other fields, so the caller's choice is written explicitly.
    if (changes.onScriptFailure && edits.length > 0) edits.push([['onScriptFailure'], changes.onScriptFailure]);
    const files = editNode(bundle, node.key, edits);
    const known = new Set(before.map(({ message }) => message));
    const problems = validateFolder(folder, { selectorProblem }, files).problems.filter(
      ({ severity, message }) => severity !== 'warning' && !known.has(message),
    );
    if (problems.length > 0) throw new InputError(problems.map(({ message }) => message).join('\n'));
    writeInto(folder, files);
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
    return readFolder(this.#folders.folderOf(name));
  }

  restore(name: string, version: Bundle): Promise<Restored> {
    return restoreInto(this.#storage, this.#folders.folderOf(name), version);
  }
}

/** Returns one edit for each changed prop, so that the comments on the other props are kept. */
function propEdits(before: JsonObject, after: JsonObject): Edit[] {
  if (Object.keys(after).length === 0) return [[['props'], undefined]];
  return Object.keys({ ...after, ...before }).flatMap((name): Edit[] =>
    JSON.stringify(own(before, name)) === JSON.stringify(own(after, name)) ? [] : [[['props', name], own(after, name)]],
  );
}
