import fs from 'node:fs';
import path from 'node:path';
import { ConflictError, ignore, InputError, NotFoundError } from '../../../core/errors.ts';
import { suggest } from '../../../core/text.ts';
import { selectorProblem } from '../../../playwright/host/server.ts';
import { versionOf } from '../../../workflow/bundle/bundle.ts';
import { readFolder, workflowNameOf } from '../../../workflow/bundle/folder.ts';
import {
  checkSharedIds,
  findWorkflows,
  isWorkflow,
  workflowFoldersIn,
  type FoundWorkflow,
} from '../../../workflow/validate/find.ts';

/** The workflows under a folder. They are read again when their files change. */
export class WorkflowFolders {
  readonly #location: string;
  readonly #checked = new Map<string, FoundWorkflow>();

  /** A workflow that has errors is served too, so that it can be mended in the console. */
  constructor(location: string, warn: (text: string) => void) {
    this.#location = location;
    for (const folder of workflowFoldersIn(location, warn)) {
      try {
        for (const found of findWorkflows([folder], { selectorProblem, warn }))
          this.#checked.set(found.bundle.name, found);
      } catch (error) {
        if (!(error instanceof InputError) || !isWorkflow(folder)) throw error;
        warn(`${error.message}\nUntil ${workflowNameOf(folder)} is mended, it cannot run and its triggers are off.`);
      }
    }
    checkSharedIds(
      this.lastValid().map(({ workflow }) => workflow),
      warn,
    );
  }

  /** Where a new workflow of this name goes. */
  newFolder(name: string): string {
    if (isWorkflow(this.#location))
      throw new ConflictError('This server has one workflow. To make others, serve the folder that holds it.');
    const taken = fs.readdirSync(this.#location).find((each) => each.normalize().toLowerCase() === name.toLowerCase());
    if (taken) throw new ConflictError(`${taken} exists already. Choose another name.`);
    return path.join(this.#location, name);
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
