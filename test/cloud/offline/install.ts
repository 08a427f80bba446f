// The programs of the offline cloud.
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { fromCondaForge, fromNpm } from '../../support/programs.ts';

// The version of moto is the one that moto/patch_*.py fit.
const moto = fromCondaForge('moto', [
  'python=3.12',
  'moto=5.1.22',
  'cfn-lint',
  'antlr4-python3-runtime',
  'jsonpath-ng',
  'flask',
  'flask-cors',
]);
const ric = fromNpm('lambda-ric', {
  dependencies: { 'aws-lambda-ric': '4.0.2' },
  allowScripts: { 'aws-lambda-ric': true },
});

export const python = path.join(moto.folder, 'bin/python');
export const runtimeClient = path.join(ric.folder, 'node_modules/aws-lambda-ric/index.mjs');

const isMissing = (program) => spawnSync(program, ['--version']).error !== undefined;

/** Why the offline cloud cannot be set up here, with the remedy. Undefined if it can. */
export function whatIsMissing() {
  if (process.platform !== 'linux' || process.arch !== 'x64') return 'It needs x64 Linux, as Lambda has.';
  if (!moto.isInstalled() && isMissing('micromamba')) {
    return 'It needs micromamba on the PATH: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html';
  }
  const tools = ric.isInstalled() ? [] : ['cmake', 'make', 'g++', 'xz', 'python3'].filter(isMissing);
  return tools.length > 0
    ? `Building Lambda's runtime client needs ${tools.join(', ')}. Install what is missing.`
    : undefined;
}

export function install() {
  const missing = whatIsMissing();
  if (missing) throw new Error(`The offline cloud cannot be set up. ${missing}`);
  moto.install();
  ric.install();
}
