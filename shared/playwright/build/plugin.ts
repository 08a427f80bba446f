import { createRequire } from 'node:module';
import path from 'node:path';
import type { Plugin } from 'esbuild';
import { clientSource, matcherHelpersSource } from './client-source.ts';
import { expectSource } from './expect-source.ts';

const shimsFile = path.join(import.meta.dirname, '../guest/node-shims.ts');
const shim = (name: string): string => `require(${JSON.stringify(shimsFile)}).${name}`;

/** Provides `playwright-client`, with shims for its imports from Node. `fsModule` is the path of the guest's `fs`. */
export function playwrightClient(fsModule: string): Plugin {
  const replacements: Record<string, string> = {
    fs: `require(${JSON.stringify(fsModule)}).default`,
    './utilsBundle': shim('utilsBundle'),
    ...Object.fromEntries(['async_hooks', 'crypto', 'inspector', 'stream', 'util'].map((name) => [name, shim(name)])),
  };
  return {
    name: 'playwright-client',
    setup(build) {
      const namespace = 'playwright';
      build.onResolve({ filter: /^playwright-client$/ }, ({ path }) => ({ path, namespace }));
      build.onResolve({ filter: /./, namespace }, ({ path }) =>
        path in replacements ? { path, namespace } : undefined,
      );
      build.onLoad({ filter: /./, namespace }, ({ path }) => ({
        contents: path in replacements ? `module.exports = ${replacements[path]};` : clientSource(),
        resolveDir: import.meta.dirname,
      }));
    },
  };
}

/** Provides `playwright-expect`, which is the `expect` of Playwright Test without its test runner. */
export function playwrightExpect(): Plugin {
  const require = createRequire(import.meta.url);
  const pathSource = (): string => `module.exports = require(${JSON.stringify(require.resolve('path-browserify'))});`;
  const sources: Record<string, () => string> = {
    'playwright-expect': expectSource,
    'matcher-helpers': matcherHelpersSource,
    'playwright-core/lib/coreBundle': () =>
      `module.exports = { iso: require('matcher-helpers'), utils: ${shim('stackUtils')} };`,
    'playwright-core/lib/utilsBundle': () => `module.exports = ${shim('utilsBundle')};`,
    util: () => 'module.exports = { inspect: String };',
    tty: () => 'module.exports = { isatty: () => false };',
    path: pathSource,
    'node:path': pathSource,
    module: () => 'module.exports = { builtinModules: [] };',
  };
  return {
    name: 'playwright-expect',
    setup(build) {
      const namespace = 'expect';
      build.onResolve({ filter: /^playwright-expect$/ }, ({ path }) => ({ path, namespace }));
      build.onResolve({ filter: /./, namespace }, (request) =>
        path.isAbsolute(request.path) ? undefined : { path: request.path, namespace },
      );
      // Other Node modules can be empty. Only snapshot files and code frames use them, and those need the test runner.
      build.onLoad({ filter: /./, namespace }, ({ path }) => ({
        contents: sources[path]?.() ?? 'module.exports = {};',
        resolveDir: import.meta.dirname,
      }));
    },
  };
}
