// Programs that take minutes to install, and so are kept in the user's cache and out of `npm install`.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

export const cache = path.join(process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache'), 'stepwright');
export const compileCache = path.resolve(import.meta.dirname, '../../node_modules/.cache/compiled');

const stdio = ['ignore', 2, 2];

export function fromCondaForge(name, packages) {
  const flags = ['--yes', '--quiet', '--override-channels', '--channel', 'conda-forge'];
  return cached(name, packages, (folder) =>
    execFileSync('micromamba', ['create', '--prefix', folder, ...flags, ...packages], { stdio }),
  );
}

export function fromNpm(name, manifest) {
  return cached(name, manifest, (folder) => {
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(path.join(folder, 'package.json'), JSON.stringify(manifest));
    execFileSync('npm', ['install', '--prefix', folder, '--no-audit', '--no-fund', '--loglevel=error'], {
      stdio,
      cwd: folder,
    });
  });
}

/** `install` gives the folder. */
function cached(name, wanted, make) {
  const folder = path.join(
    cache,
    `${name}-${createHash('sha256').update(JSON.stringify(wanted)).digest('hex').slice(0, 8)}`,
  );
  const isInstalled = () => fs.existsSync(path.join(folder, '.installed'));
  function install() {
    if (isInstalled()) return folder;
    console.error(`Installing ${name} in ${folder}…`);
    fs.rmSync(folder, { recursive: true, force: true });
    make(folder);
    fs.writeFileSync(path.join(folder, '.installed'), '');
    return folder;
  }
  return { folder, isInstalled, install };
}
