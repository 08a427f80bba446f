import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** Lambda keeps this from one invocation to the next, also when it has killed the last one. */
export const persistentFolder = os.tmpdir();
const scratch = path.join(persistentFolder, 'scratch');

/** Gives one invocation a temporary folder in which nothing of another run is left. */
export function emptyScratchFolder(): Disposable {
  clean();
  fs.mkdirSync(scratch);
  process.env.TMPDIR = scratch;
  return { [Symbol.dispose]: clean };
}

function clean(): void {
  // A core dump holds a whole browser's memory, and a few of them fill the disk.
  const dumps = fs.readdirSync(persistentFolder).filter((name) => name.startsWith('core.'));
  for (const name of ['scratch', ...dumps]) {
    fs.rmSync(path.join(persistentFolder, name), { recursive: true, force: true, maxRetries: 5 });
  }
}
