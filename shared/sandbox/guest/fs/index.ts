// The `fs` module of scripts. Playwright's client uses it too, so its path options refer to the run's files.
import { appendFile, readFile, writeFile } from './contents.ts';
import { Dirent, Stats } from './entries.ts';
import { createReadStream, createWriteStream } from './streams.ts';
import * as tree from './tree.ts';

type Operation = (...args: unknown[]) => unknown;

const { constants, exists, ...treeOperations } = tree;
const operations = { ...treeOperations, lstat: tree.stat, readFile, writeFile, appendFile };

function variants(suffix: string, adapt: (operation: Operation) => Operation): Record<string, Operation> {
  return Object.fromEntries(Object.entries(operations).map(([name, run]) => [name + suffix, adapt(run as Operation)]));
}

function withPromise(operation: Operation): (...args: unknown[]) => Promise<unknown> {
  return async (...args) => operation(...args);
}

function withCallback(operation: Operation): Operation {
  return (...args) => {
    const callback = args.pop() as Operation;
    if (typeof callback !== 'function')
      throw new TypeError('The last argument must be a callback. Or use fs.promises.');
    withPromise(operation)(...args).then((value) => callback(null, value), callback);
  };
}

export const promises = { ...variants('', withPromise), constants };

export default {
  ...variants('Sync', (operation) => operation),
  ...variants('', withCallback),
  existsSync: exists,
  promises,
  constants,
  createReadStream,
  createWriteStream,
  Dirent,
  Stats,
};
