import fs from 'node:fs';
import path from 'node:path';
import { asError, InputError } from '../../core/errors.ts';
import { formatBytes, formatCount, limits } from '../../core/limits.ts';
import type { Upload } from '../../storage/files.ts';
import type { Blobs } from '../../storage/ports.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { safeFileName } from '../../system/files/paths.ts';

/** Checks the limits, and returns the uploads with safe file names. A string is the path of a local file. */
export function checkUploads(blobs: Blobs, given: (Upload | string)[]): Upload[] {
  const refuse = (message: string): never => {
    throw new InputError(message, { field: 'uploads' });
  };
  if (given.length > limits.folderEntries)
    refuse(`There are more than ${formatCount(limits.folderEntries)} uploads. Split the work into more runs.`);
  const uploads = new Map<string, Upload>();
  let bytes = 0;
  for (const upload of given.map((each) => (typeof each === 'string' ? localUpload(blobs, each) : each))) {
    const name = safeFileName(upload.name);
    if (uploads.has(name)) refuse(`Two uploads have the name "${name}". Rename one.`);
    uploads.set(name, { ...upload, name });
    if ((bytes += upload.size) > limits.folderBytes.uploads) {
      refuse(
        `With ${name}, the uploads exceed their limit of ${formatBytes(limits.folderBytes.uploads)}. Split the work into more runs.`,
      );
    }
  }
  return [...uploads.values()];
}

export function localUpload(blobs: Blobs, file: string): Upload {
  const { size, mtimeMs } = statUpload(file);
  return { name: path.basename(file), size, modified: Math.round(mtimeMs), copyTo: (key) => blobs.put(key, { file }) };
}

function statUpload(file: string): fs.Stats {
  try {
    fs.accessSync(file, fs.constants.R_OK);
  } catch (cause) {
    throw new InputError(`Cannot read the upload ${file}. Check its path. (${asError(cause).message})`, { cause });
  }
  const stats = fs.statSync(file);
  if (stats.isFile()) return stats;
  throw new InputError(`The upload ${file} is not a file. List each file separately.`);
}

/** The uploads of a stored run, for another run to copy. */
export async function uploadsOf(blobs: Blobs, store: RunStore): Promise<Upload[]> {
  const folder = store.folder('uploads');
  return [...(await folder.everything())].map(([path, entry]) => ({
    name: path.slice(1),
    size: entry.size,
    modified: entry.modified,
    copyTo: (key) => blobs.copy(folder.blobKeyOf(entry), key),
  }));
}
