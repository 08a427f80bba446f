import fs from 'node:fs/promises';
import path from 'node:path';
import { asError, InputError } from '../../core/errors.ts';
import type { RunStore } from '../../storage/run-store.ts';

/** Call this before a run starts, so that an unwritable folder does not waste the run. */
export async function prepareOutFolder(folder: string, flag = '--out'): Promise<void> {
  try {
    await fs.mkdir(folder, { recursive: true });
    await fs.access(folder, fs.constants.W_OK);
  } catch (cause) {
    const message = `Cannot write to ${folder}. Give ${flag} another folder. (${asError(cause).message})`;
    throw new InputError(message, { cause });
  }
}

export async function copyDownloads(store: RunStore, folder: string): Promise<void> {
  const downloads = store.folder('downloads');
  for (const [name, entry] of await downloads.everything()) {
    // Windows would treat these characters as a path to another folder or stream.
    const target = path.join(folder, process.platform === 'win32' ? name.replace(/[\\:*?"<>|]/g, '_') : name);
    await fs.mkdir(entry.kind === 'file' ? path.dirname(target) : target, { recursive: true });
    if (entry.kind === 'file') await fs.writeFile(target, await downloads.open(entry));
  }
}
