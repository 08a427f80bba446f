import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** Lambda keeps this folder between invocations, even after it has killed one. */
export const persistentFolder = os.tmpdir();
const scratch = path.join(persistentFolder, 'scratch');

/** Creates an empty temporary folder for one invocation, so that it sees no files from another run. */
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
