// Builds dist/: the CLI, the construct, the client, the console, the functions, the sandbox's child process and the runtime of each isolate.
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, type BuildOptions, type Plugin } from 'esbuild';
import ts from 'typescript';
import manifest from '../package.json' with { type: 'json' };
import { playwrightClient, playwrightExpect } from '../shared/playwright/build/plugin.ts';
import { apiDeclarations } from './client-types.ts';

const guest = path.resolve('shared/sandbox/guest');
const lazy = path.join(guest, 'lazy');
const forNode: BuildOptions = { bundle: true, platform: 'node', target: 'node24', format: 'esm', packages: 'external' };
// Bundled CommonJS packages call `require` for Node's own modules.
const withRequire = { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" };
/** Every run loads these, and finding and reading their 300 files took longer than running them. */
const bundledInTheCli = ['ajv', 'ajv-formats', 'cron-parser', 'yaml', 'zod'];
/** Zod's messages in other languages are about half of its size, and nothing asks for them. */
const withoutZodLocales: Plugin = {
  name: 'without-zod-locales',
  setup: (bundler) => bundler.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({ contents: 'export {};' })),
};

const forAnIsolate: BuildOptions = {
  bundle: true,
  platform: 'browser',
  target: 'es2024',
  // Names stay, because Playwright names a failed call after its stack frame.
  minifyWhitespace: true,
  inject: [path.join(guest, 'process.ts')],
  alias: {
    path: 'path-browserify',
    stream: 'readable-stream',
    // Its browser build only passes on the browser's own classes.
    'formdata-node': fileURLToPath(import.meta.resolve('formdata-node')),
    process: path.join(guest, 'process.ts'),
    'abort-controller': path.join(guest, 'abort.ts'),
  },
};

const forALibrary: BuildOptions = {
  ...forAnIsolate,
  outdir: 'dist/sandbox/libraries',
  format: 'cjs',
  external: ['buffer', '../host.ts', './host.ts'],
  define: { global: 'globalThis' },
};
const { pdf = '', ...ownLibraries } = Object.fromEntries(
  fs.readdirSync(lazy).map((file) => [path.parse(file).name, path.join(lazy, file)]),
);

/** With our own copy of the AWS SDK, since the one in Lambda's runtime changes without notice. */
async function buildFunction(name: string): Promise<void> {
  const folder = `dist/functions/${name}`;
  await build({
    ...forNode,
    entryPoints: { index: `functions/${name}.ts` },
    outdir: folder,
    // What is imported on first use, such as a model's provider, stays out of a cold start.
    splitting: true,
    packages: 'bundle',
    external: ['playwright-core'],
    mainFields: ['module', 'main'],
    plugins: [withoutZodLocales],
    // Names stay, for the stack traces in a function's log.
    ...(name !== 'runner' && { minifyWhitespace: true, minifySyntax: true, lineLimit: 200 }),
    banner: withRequire,
  });
  const imports = { '#package.json': './package.json' };
  fs.writeFileSync(`${folder}/package.json`, JSON.stringify({ type: 'module', imports }));
}

async function buildConstruct(): Promise<void> {
  const entry = 'infra/stepwright.ts';
  await build({ ...forNode, entryPoints: [entry], outfile: 'dist/cdk.js' });
  // The package has one declaration file, so the props are copied into it and the lines that import them are dropped.
  const declarations = ['infra/props.ts', entry].map(
    (file) => ts.transpileDeclaration(fs.readFileSync(file, 'utf8'), {}).outputText,
  );
  fs.writeFileSync('dist/cdk.d.ts', declarations.join('').replace(/^.* from '\.\/props\.ts';\r?\n/gm, ''));
}

async function buildClient(): Promise<void> {
  await build({
    entryPoints: ['shared/client/index.ts'],
    outdir: 'dist/client',
    bundle: true,
    format: 'esm',
    target: 'es2022',
  });
  fs.writeFileSync('dist/client/api-types.d.ts', apiDeclarations());
  writeDeclarations('client', ['index.ts', 'http.ts', 'types.ts']);
}

function writeDeclarations(folder: string, files: string[]): void {
  fs.mkdirSync(`dist/${folder}`, { recursive: true });
  for (const file of files) {
    const { outputText } = ts.transpileDeclaration(fs.readFileSync(`shared/${folder}/${file}`, 'utf8'), {});
    fs.writeFileSync(`dist/${folder}/${file.replace(/ts$/, 'd.ts')}`, outputText.replaceAll(".ts'", ".js'"));
  }
}

async function buildConsole(): Promise<void> {
  const outdir = 'dist/console';
  await build({
    entryPoints: [
      { in: 'console/main.tsx', out: 'app' },
      { in: 'console/styles/index.css', out: 'app' },
    ],
    outdir,
    bundle: true,
    minify: true,
    // The code editor is loaded when it is first shown.
    splitting: true,
    format: 'esm',
    target: 'es2022',
    define: { 'process.env.NODE_ENV': '"production"' },
  });
  for (const file of ['index.html', 'icon.svg']) fs.copyFileSync(`console/${file}`, `${outdir}/${file}`);
  fs.cpSync(outdir, `dist/functions/api/${outdir}`, { recursive: true });
}

fs.rmSync('dist', { recursive: true, force: true });
fs.cpSync('node_modules/pdfjs-dist/cmaps', 'dist/sandbox/cmaps', { recursive: true });
writeDeclarations('testing', ['index.ts', 'types.ts']);
await Promise.all([
  ...['api', 'trigger', 'dispatch', 'runner', 'finish'].map(buildFunction),
  buildConstruct(),
  buildClient(),
  buildConsole(),
  build({
    ...forNode,
    entryPoints: { cli: 'cli/bin.ts', 'testing/index': 'shared/testing/index.ts' },
    outdir: 'dist',
    splitting: true,
    chunkNames: 'cli/[name]-[hash]',
    packages: 'bundle',
    external: Object.keys(manifest.dependencies).filter((name) => !bundledInTheCli.includes(name)),
    plugins: [withoutZodLocales],
    banner: withRequire,
  }),
  build({ ...forNode, entryPoints: ['shared/sandbox/child/main.ts'], outfile: 'dist/sandbox/child.js' }),
  build({
    ...forALibrary,
    entryPoints: {
      ...ownLibraries,
      expect: 'playwright-expect',
      inspect: 'node-inspect-extracted',
      stream: 'readable-stream',
    },
    plugins: [playwrightExpect()],
  }),
  build({ ...forALibrary, entryPoints: { pdf }, inject: [path.join(guest, 'pdf-console.ts')] }),
  build({
    ...forAnIsolate,
    entryPoints: {
      'page-guest': 'shared/playwright/guest/page-main.ts',
      'flow-guest': path.join(guest, 'flow-main.ts'),
    },
    outdir: 'dist/sandbox',
    format: 'iife',
    plugins: [playwrightClient(path.join(guest, 'fs/index.ts'))],
  }),
]);
