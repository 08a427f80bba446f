// Installs and builds whatever is missing or out of date. It runs under the user's own Node, from 20 on.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const node24 = path.resolve('node_modules/node/bin', process.platform === 'win32' ? 'node.exe' : 'node');

function fingerprint(files) {
  const hash = createHash('sha256');
  for (const file of files) hash.update(file).update(fs.readFileSync(file));
  return hash.digest('hex');
}

function whenChanged(stamp, files, work) {
  const current = fingerprint(files);
  if (fs.existsSync(stamp) && fs.readFileSync(stamp, 'utf8') === current) return;
  work();
  fs.writeFileSync(stamp, current);
}

function run(what, command, args, options) {
  // Stdout belongs to the command that follows, and so does stdin.
  const { status } = spawnSync(command, args, { stdio: ['ignore', 2, 2], ...options });
  if (status === 0) return;
  console.error(`${what} failed; the reason is above.`);
  process.exit(1);
}

whenChanged('node_modules/.installed', ['package-lock.json'], () => {
  console.error('Installing dependencies…');
  run('Installing', 'npm ci --include=dev --no-audit --no-fund --loglevel=error', [], { shell: true });
});

const sources = ['cli', 'shared', 'scripts'].flatMap((folder) =>
  fs
    .readdirSync(folder, { recursive: true })
    .filter((file) => file.endsWith('.ts'))
    .map((file) => path.join(folder, file)),
);
whenChanged('dist/.built', ['package-lock.json', ...sources.sort()], () =>
  run('Building', node24, ['scripts/build.ts']),
);
