import { ignore, InputError, NotFoundError } from '../../../core/errors.ts';
import { suggest } from '../../../core/text.ts';
import { selectorProblem } from '../../../playwright/host/server.ts';
import { versionOf } from '../../../workflow/bundle/bundle.ts';
import { readFolder, workflowNameOf } from '../../../workflow/bundle/folder.ts';
import { findWorkflows, workflowFoldersIn, type FoundWorkflow } from '../../../workflow/validate/find.ts';

/** The workflows under a folder. They are read again when their files change. */
export class WorkflowFolders {
  readonly #location: string;
  readonly #checked = new Map<string, FoundWorkflow>();

  /** Throws with every problem of every workflow. */
  constructor(location: string, warn: (text: string) => void) {
    this.#location = location;
    for (const found of findWorkflows([location], { selectorProblem, warn }))
      this.#checked.set(found.bundle.name, found);
  }

  names(): string[] {
    return workflowFoldersIn(this.#location).map(workflowNameOf);
  }

  folderOf(name: string): string {
    const folder = workflowFoldersIn(this.#location).find((each) => workflowNameOf(each) === name.normalize('NFC'));
    if (folder === undefined) throw new NotFoundError(`There is no workflow "${name}". ${suggest(name, this.names())}`);
    return folder;
  }

  get(written: string): FoundWorkflow {
    const name = written.normalize('NFC');
    const folder = this.folderOf(name);
    const known = this.#checked.get(name);
    if (known && versionOf(known.bundle) === versionOf(readFolder(folder))) return known;
    const [found] = findWorkflows([folder], { selectorProblem, warn: ignore }) as [FoundWorkflow];
    this.#checked.set(name, found);
    return found;
  }

  /** Picks up edited, added and removed workflows. One that has become invalid keeps its last valid version. */
  refresh(): void {
    const names = this.names();
    for (const name of this.#checked.keys()) if (!names.includes(name)) this.#checked.delete(name);
    for (const name of names) {
      try {
        this.get(name);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
      }
    }
  }

  /** Returns the last valid version of each workflow. */
  lastValid(): FoundWorkflow[] {
    return [...this.#checked.values()];
  }
}
