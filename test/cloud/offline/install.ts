// The programs of the offline cloud. They take minutes to install, so they are kept in the user's cache.
import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

// The version of moto is the one that moto/mend_*.py fit.
const fromCondaForge = [
  'python=3.12',
  'moto=5.1.22',
  'cfn-lint',
  'antlr4-python3-runtime',
  'jsonpath-ng',
  'flask',
  'flask-cors',
];
const fromNpm = { dependencies: { 'aws-lambda-ric': '4.0.2' }, allowScripts: { 'aws-lambda-ric': true } };

export const cache = path.join(process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache'), 'stepwright');
const [conda, npm] = Object.entries({ moto: fromCondaForge, 'lambda-ric': fromNpm }).map(([name, wanted]) =>
  path.join(cache, `${name}-${createHash('sha256').update(JSON.stringify(wanted)).digest('hex').slice(0, 8)}`),
);
export const compileCache = path.resolve(import.meta.dirname, '../../../node_modules/.cache/compiled');
export const python = path.join(conda, 'bin/python');
export const runtimeClient = path.join(npm, 'node_modules/aws-lambda-ric/index.mjs');

const isInstalled = (folder) => fs.existsSync(path.join(folder, '.installed'));
const isMissing = (program) => spawnSync(program, ['--version']).error !== undefined;

/** Why the offline cloud cannot be set up here, with the remedy. Undefined if it can. */
export function whatIsMissing() {
  if (process.platform !== 'linux' || process.arch !== 'x64') return 'It needs x64 Linux, as Lambda has.';
  if (!isInstalled(conda) && isMissing('micromamba')) {
    return 'It needs micromamba on the PATH: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html';
  }
  const tools = isInstalled(npm) ? [] : ['cmake', 'make', 'g++', 'xz', 'python3'].filter(isMissing);
  return tools.length > 0
    ? `Building Lambda's runtime client needs ${tools.join(', ')}. Install what is missing.`
    : undefined;
}

export function install() {
  const options = { stdio: ['ignore', 2, 2] };
  installOnce(conda, 'moto and cfn-lint', () => {
    const flags = ['--yes', '--quiet', '--override-channels', '--channel', 'conda-forge'];
    execFileSync('micromamba', ['create', '--prefix', conda, ...flags, ...fromCondaForge], options);
  });
  installOnce(npm, "Lambda's runtime client", () => {
    fs.mkdirSync(npm, { recursive: true });
    fs.writeFileSync(path.join(npm, 'package.json'), JSON.stringify(fromNpm));
    execFileSync('npm', ['install', '--prefix', npm, '--no-audit', '--no-fund', '--loglevel=error'], {
      ...options,
      cwd: npm,
    });
  });
}

function installOnce(folder, what, make) {
  if (isInstalled(folder)) return;
  console.error(`Installing ${what} in ${folder}…`);
  fs.rmSync(folder, { recursive: true, force: true });
  make();
  fs.writeFileSync(path.join(folder, '.installed'), '');
}
