// Installs and builds whatever is missing or out of date. It runs under the user's own Node, version 20 or later.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

// The install below runs `prepare`, which is this script again.
if (process.env.STEPWRIGHT_IS_INSTALLING) process.exit();

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const node24 = path.resolve('node_modules/node/bin', process.platform === 'win32' ? 'node.exe' : 'node');

const readIfExists = (file) => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : undefined);

function isInstalled() {
  // npm writes this last, when an install has succeeded.
  const installed = JSON.parse(readIfExists('node_modules/.package-lock.json') ?? '{}').packages ?? {};
  const wanted = Object.entries(JSON.parse(readIfExists('package-lock.json')).packages).filter(([name]) => name);
  return (
    fs.existsSync(node24) &&
    wanted.every(([name, { version, optional }]) => optional || installed[name]?.version === version)
  );
}

function fingerprint(folders) {
  const files = folders.flatMap((folder) =>
    fs.readdirSync(folder, { recursive: true }).map((file) => path.join(folder, file)),
  );
  const hash = createHash('sha256');
  for (const file of ['package-lock.json', ...files.filter((file) => /\.(tsx?|css|html|svg)$/.test(file)).sort()]) {
    hash.update(file).update(fs.readFileSync(file));
  }
  return hash.digest('hex');
}

function run(what, command, args, options) {
  // Stdin and stdout are reserved for the command that runs after this script.
  const { status } = spawnSync(command, args, { stdio: ['ignore', 2, 2], ...options });
  if (status === 0) return;
  console.error(`${what} failed; the reason is above.`);
  process.exit(1);
}

if (!isInstalled()) {
  console.error('Installing dependencies…');
  // These override the flags that npm passes down, such as those of `npm pack --dry-run --json`.
  const flags = '--include=dev --no-dry-run --no-json --no-audit --no-fund --loglevel=error';
  run('Installing', `npm ci ${flags}`, [], { shell: true, env: { ...process.env, STEPWRIGHT_IS_INSTALLING: '1' } });
}

const sources = fingerprint(['cli', 'console', 'functions', 'infra', 'shared', 'scripts']);
if (readIfExists('dist/.built') !== sources) {
  run('Building', node24, ['scripts/build.ts']);
  fs.writeFileSync('dist/.built', sources);
}
