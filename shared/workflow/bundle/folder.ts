import fs from 'node:fs';
import path from 'node:path';
import { errorCode, InputError } from '../../core/errors.ts';
import { formatBytes, formatCount, limits } from '../../core/limits.ts';
import { buildPackages } from './build-packages.ts';
import { buildScripts } from './build-scripts.ts';
import { isScriptFile } from './built.ts';
import { keenSettingsFile, keenToolsFile } from '../model/keen.ts';
import { isKeenProject, workflowFileNames, type Bundle } from './bundle.ts';

export type FolderBundle = Bundle & { folder: string };

const ignoredNames = new Set(['.DS_Store', 'Thumbs.db', '.git']);

/** Reads and compiles a workflow, given its folder or its workflow file. `changes` replace the contents of files. */
export function readFolder(location: string, changes: Record<string, string> = {}): FolderBundle {
  return compile(readSources(location, changes));
}

/** Adds the built scripts and packages to `bundle`. */
export function compile(bundle: FolderBundle): FolderBundle {
  buildScripts(bundle);
  buildPackages(bundle, fs.realpathSync(bundle.folder));
  return bundle;
}

/** Reads a workflow that may be half written. If it cannot be compiled, only its sources are returned. */
export function readDraft(location: string): FolderBundle {
  try {
    return readFolder(location);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return readSources(location);
  }
}

export function readSources(location: string, changes: Record<string, string> = {}): FolderBundle {
  const folder = folderOf(location);
  try {
    if (!fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
      throw new InputError(`${folder} is not a folder. Pass a workflow's folder, or create one with "init".`);
    }
    const reader = new FolderReader(fs.realpathSync(folder));
    for (const name of fs.readdirSync(folder)) {
      if (['shared', 'package.json', ...workflowFileNames].includes(name)) reader.add(name, []);
    }
    const addAny = (names: string[]): void => {
      for (const name of names) if (fs.existsSync(path.join(folder, name))) reader.add(name, []);
    };
    addAny(['src/scripts', 'src/flows']);
    if (isKeenProject(reader)) addAny([keenToolsFile, keenSettingsFile]);
    for (const [file, content] of Object.entries(changes)) reader.files.set(file, Buffer.from(content));
    return { folder, name: workflowNameOf(folder), files: reader.files };
  } catch (error) {
    if (!errorCode(error)) throw error;
    throw new InputError(`Cannot read the workflow in ${folder}: ${(error as Error).message}`, { cause: error });
  }
}

/** Reads only the workflow file, so that no script is built. Returns undefined if `location` has no such file. */
export function readWorkflowFile(location: string): Bundle | undefined {
  const folder = folderOf(location);
  const names = workflowFileNames.filter((name) => fs.existsSync(path.join(folder, name)));
  if (names.length === 0) return undefined;
  const reader = new FolderReader(fs.realpathSync(folder));
  for (const name of names) reader.add(name, []);
  return { name: workflowNameOf(folder), files: reader.files };
}

/** The first file that a new workflow in this folder would replace, or be mixed with. */
export function takenPathIn(folder: string): string | undefined {
  return [...workflowFileNames, 'shared', 'jsconfig.json']
    .map((name) => path.join(folder, name))
    .find((file) => fs.lstatSync(file, { throwIfNoEntry: false }));
}

export function workflowNameOf(location: string): string {
  return path.basename(path.resolve(folderOf(location))).normalize('NFC');
}

function folderOf(location: string): string {
  return workflowFileNames.includes(path.basename(location)) ? path.dirname(location) : location;
}

class FolderReader {
  readonly files = new Map<string, Buffer>();
  readonly #root: string;
  #sharedBytes = 0;
  #entries = 0;

  constructor(root: string) {
    this.#root = root;
  }

  add(file: string, parents: string[]): void {
    const real = fs.realpathSync(path.join(this.#root, file));
    // A symbolic link must not let a script read a file from elsewhere on the host.
    if (!real.startsWith(this.#root + path.sep) || parents.includes(real)) {
      throw new InputError(
        `${file} is a link that leaves the workflow's folder, or forms a loop. Replace it with a copy.`,
      );
    }
    if (++this.#entries > limits.folderEntries) {
      throw new InputError(
        `The workflow's folder has more than ${formatCount(limits.folderEntries)} entries. Remove some.`,
      );
    }
    const stats = fs.statSync(real);
    if (stats.isDirectory()) {
      for (const name of fs.readdirSync(real))
        if (!ignoredNames.has(name)) this.add(`${file}/${name}`, [...parents, real]);
    } else if (stats.isFile()) {
      this.#checkSize(file, stats.size);
      this.files.set(file.normalize('NFC'), fs.readFileSync(real));
    }
  }

  #checkSize(file: string, size: number): void {
    if ((!file.startsWith('shared/') || isScriptFile(file)) && size > limits.documentBytes) {
      throw new InputError(
        `${file} is over ${formatBytes(limits.documentBytes)}. Move its data into a JSON file in shared/.`,
      );
    }
    if (workflowFileNames.includes(file)) return;
    this.#sharedBytes += size;
    if (this.#sharedBytes > limits.folderBytes.shared) {
      const limit = formatBytes(limits.folderBytes.shared);
      throw new InputError(
        `shared/ and src/ exceed their limit of ${limit} at ${file}. Pass large files to a run with --upload.`,
      );
    }
  }
}
