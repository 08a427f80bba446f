import { ignore, InputError, NotFoundError } from '../../../core/errors.ts';
import { suggest } from '../../../core/text.ts';
import { selectorProblem } from '../../../playwright/host/server.ts';
import { versionOf } from '../../../workflow/bundle/bundle.ts';
import { readFolder, workflowNameOf } from '../../../workflow/bundle/folder.ts';
import { findWorkflows, workflowFoldersIn, type FoundWorkflow } from '../../../workflow/validate/find.ts';

/** The workflows under a folder, as their files now stand. */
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

  /** Takes in what has been edited, added or removed. One that is broken in mid-edit stays as it was. */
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

  /** Each as it was when it was last valid. */
  lastValid(): FoundWorkflow[] {
    return [...this.#checked.values()];
  }
}
