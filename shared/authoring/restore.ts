// Turns a stored version back into files: in the workflow's own folder, in a new folder, or in a ZIP file.
import fs from 'node:fs';
import path from 'node:path';
import { zipSync } from 'fflate';
import type { Restored } from '../contract/versions.ts';
import { ConflictError } from '../core/errors.ts';
import { changedPaths } from '../runs/versions/compare.ts';
import type { Storage } from '../storage/ports.ts';
import { saveVersion } from '../storage/versions.ts';
import { sourceFilesOf } from '../workflow/bundle/built.ts';
import { versionOf, type Bundle } from '../workflow/bundle/bundle.ts';
import { readDraft } from '../workflow/bundle/folder.ts';
import { entryIn, pathInside, writeInto } from './write-files.ts';

/** What the folder holds is stored first, as a version of its own, so that a restore can be undone. */
export async function restoreInto(storage: Storage, location: string, wanted: Bundle): Promise<Restored> {
  const present = readDraft(location);
  const replaced = await saveVersion(storage, present);
  if (versionOf(readDraft(location)) !== replaced)
    throw new ConflictError("The workflow's files have just changed, so nothing was restored. Try again.");
  const files = changedPaths(present, wanted);
  // Nothing is removed if the write would be refused. Reading the folder has checked the links deeper down.
  for (const top of new Set(files.map((file) => file.replace(/\/.*/s, '')))) pathInside(present.folder, top);
  for (const file of files) if (!wanted.files.has(file)) remove(present.folder, file);
  writeFiles(present.folder, wanted);
  return { id: versionOf(wanted), replaced, files };
}

/** The folder gets the workflow's name, because a workflow is named by its folder. */
export function copyToFolder(parent: string, bundle: Bundle): string {
  const folder = pathIn(parent, bundle.name);
  if (fs.existsSync(folder))
    throw new ConflictError(`${folder} exists already. Move it away, or choose another folder for --out.`);
  writeFiles(folder, bundle);
  return folder;
}

/** Stores the version as a ZIP file of its folder, and returns the blob's key. */
export async function storeAsZip({ blobs }: Storage, bundle: Bundle): Promise<string> {
  const key = `versions/${versionOf(bundle)}-zip`;
  const entries = [...sourceFilesOf(bundle)].map(([file, bytes]) => [`${bundle.name}/${file}`, bytes] as const);
  if ((await blobs.sizeOf(key)) === undefined)
    await blobs.put(key, Buffer.from(zipSync(Object.fromEntries(entries), { level: 1 })));
  return key;
}

function writeFiles(folder: string, bundle: Bundle): void {
  const changed: [string, Buffer][] = [];
  for (const [file, bytes] of sourceFilesOf(bundle)) {
    const target = pathIn(folder, file);
    const found = fs.statSync(target, { throwIfNoEntry: false });
    if (found?.isFile() && fs.readFileSync(target).equals(bytes)) continue;
    // The files that were in it have been removed.
    if (found?.isDirectory()) fs.rmSync(target, { recursive: true });
    changed.push([file, bytes]);
  }
  writeInto(folder, Object.fromEntries(changed));
}

function remove(folder: string, file: string): void {
  const target = pathIn(folder, file);
  fs.rmSync(target, { force: true });
  for (let parent = path.dirname(target); path.relative(folder, parent) !== ''; parent = path.dirname(parent)) {
    if (!fs.lstatSync(parent).isDirectory() || fs.readdirSync(parent).length > 0) return;
    fs.rmdirSync(parent);
  }
}

/** Unlike `pathInside`, it gives a link's own path, so that removing it leaves what it leads to. */
function pathIn(folder: string, file: string): string {
  return file.split('/').reduce((parent, name) => {
    if (name === '..' || name.includes(path.sep))
      throw new ConflictError(`The version has the path "${file}", which would leave its folder.`);
    return entryIn(parent, name);
  }, folder);
}
