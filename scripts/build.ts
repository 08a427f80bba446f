// Builds dist/: the CLI, the sandbox's child process, and the runtime that goes into each isolate.
import fs from 'node:fs';
import path from 'node:path';
import { build, type BuildOptions } from 'esbuild';
import { playwrightClient } from '../shared/playwright/build/plugin.ts';

const guest = path.resolve('shared/sandbox/guest');
const forNode: BuildOptions = { bundle: true, platform: 'node', target: 'node24', format: 'esm', packages: 'external' };

fs.rmSync('dist', { recursive: true, force: true });
await Promise.all([
  build({
    ...forNode,
    entryPoints: { cli: 'cli/main.ts' },
    outdir: 'dist',
    splitting: true,
    chunkNames: 'cli/[name]-[hash]',
  }),
  build({ ...forNode, entryPoints: ['shared/sandbox/child/main.ts'], outfile: 'dist/sandbox/child.js' }),
  build({
    entryPoints: [path.join(guest, 'main.ts')],
    outfile: 'dist/sandbox/guest.js',
    bundle: true,
    platform: 'browser',
    target: 'es2024',
    format: 'iife',
    // Names stay, because Playwright names a failed call after its stack frame.
    minifyWhitespace: true,
    plugins: [playwrightClient(path.join(guest, 'fs/index.ts'))],
    inject: [path.join(guest, 'process.ts')],
    alias: {
      path: 'path-browserify',
      stream: 'readable-stream',
      process: path.join(guest, 'process.ts'),
      'abort-controller': path.join(guest, 'abort.ts'),
    },
  }),
]);
