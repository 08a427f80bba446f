import fs from 'node:fs';

const folder = '/dev/shm';

/**
 * A temporary folder in memory, where a synced write costs nothing. Gives undefined unless it has room for every test's files and
 * lets programs run, which a container's usually does not.
 */
export function memoryFolder() {
  if (!fs.existsSync(folder)) return undefined;
  const { bavail, bsize } = fs.statfsSync(folder);
  const mount = fs
    .readFileSync('/proc/mounts', 'utf8')
    .split('\n')
    .findLast((line) => line.includes(` ${folder} `));
  return bavail * bsize > 3 * 2 ** 30 && !mount?.includes('noexec') ? folder : undefined;
}
