import path from 'node:path';
import type { Plugin } from 'esbuild';
import { clientSource } from './client-source.ts';

const standIns = path.join(import.meta.dirname, '../guest/stand-ins.ts');

/** Provides `playwright-client`, with what it imports from Node replaced. `fsModule` is the guest's own `fs`. */
export function playwrightClient(fsModule: string): Plugin {
  const replacements: Record<string, string> = {
    fs: `require(${JSON.stringify(fsModule)}).default`,
    './utilsBundle': `require(${JSON.stringify(standIns)}).utilsBundle`,
    ...Object.fromEntries(
      ['async_hooks', 'crypto', 'inspector', 'util'].map((name) => [
        name,
        `require(${JSON.stringify(standIns)}).${name}`,
      ]),
    ),
  };
  return {
    name: 'playwright-client',
    setup(build) {
      const namespace = 'playwright';
      const resolveDir = import.meta.dirname;
      build.onResolve({ filter: /^playwright-client$/ }, ({ path }) => ({ path, namespace }));
      build.onResolve({ filter: /./, namespace }, ({ path }) =>
        path in replacements ? { path, namespace } : undefined,
      );
      build.onLoad({ filter: /./, namespace }, ({ path }) => {
        return {
          contents: path in replacements ? `module.exports = ${replacements[path]};` : clientSource(),
          resolveDir,
        };
      });
    },
  };
}
