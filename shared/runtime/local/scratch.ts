import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { localProcesses } from './processes.ts';

const prefix = 'stepwright-';

/**
 * Makes one folder the temporary folder of this process, Playwright and Chromium, and removes it on exit.
 * Its name identifies the process, so that a later process can remove the folder of one that was killed.
 */
export function useOwnTemporaryFolder(): void {
  const parent = os.tmpdir();
  for (const name of fs.readdirSync(parent)) {
    if (name.startsWith(prefix) && localProcesses.stateOf(name.slice(prefix.length)) === 'dead')
      remove(path.join(parent, name));
  }
  const folder = fs.mkdtempSync(path.join(parent, `${prefix}${localProcesses.self}-`));
  process.env.TMPDIR = process.env.TEMP = folder;
  process.on('exit', () => remove(folder));
}

function remove(folder: string): void {
  try {
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  } catch {
    // The folder belongs to another user, or its browser is still exiting. The next run tries again.
  }
}
