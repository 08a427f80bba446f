// Bundles the packages that a workflow's package.json lists and its scripts import. None of their code is run.
import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import path from 'node:path';
import type { BuildFailure } from 'esbuild';
import { InputError } from '../../core/errors.ts';
import { own } from '../../core/json.ts';
import { formatBytes, limits } from '../../core/limits.ts';
import { esbuild } from './build-scripts.ts';
import { builtFiles, isScriptFile, parseFile, type PackageIndex } from './built.ts';
import type { Bundle } from './bundle.ts';
import { SourceDocument } from '../parse/document.ts';
import { isBuiltinModule } from './modules.ts';
import { ProblemsError } from '../parse/problems.ts';
import { analyzeScript, analyzeModule, type Position } from './script-analysis.ts';

/** The sandbox has these for a package that brings no stand-in of its own. */
const suppliedModules = /^(node:)?(buffer|crypto|events|path|process|stream|string_decoder|timers|util)$/;
// `process` itself stays undefined, so that a package does not take the sandbox for Node.
const processMembers = Object.fromEntries(
  ['cwd', 'emitWarning', 'env', 'nextTick', 'platform', 'version'].map((name) => [
    `process.${name}`,
    `__process.${name}`,
  ]),
);

export function buildPackages(bundle: Bundle, folder: string): void {
  const listed = listedPackages(bundle, folder);
  if (listed.size === 0) return;
  const imported = [...new Set(importsOf(bundle).map(({ request }) => request))].sort();
  const requests = imported.filter((request) => listed.has(packageOf(request)) && !isBuiltinModule(request));
  if (requests.length === 0) return;

  const index: PackageIndex = Object.fromEntries(requests.map((request) => [request, null]));
  let built = bundleTogether(requests, folder);
  if ('failure' in built) {
    // Each package is tried alone, so that one unusable package does not block the others.
    for (const request of requests) {
      const alone = bundleTogether([request], folder);
      index[request] = 'failure' in alone ? `The package "${packageOf(request)}" ${alone.failure}` : null;
    }
    const usable = requests.filter((request) => index[request] === null);
    built = bundleTogether(usable, folder);
  }
  if ('failure' in built) throw new InputError(`The bundle of the packages in ${folder} ${built.failure}`);
  bundle.files.set(builtFiles.packages, built.code).set(builtFiles.packageIndex, Buffer.from(JSON.stringify(index)));
}

function listedPackages({ files }: Bundle, folder: string): Set<string> {
  const bytes = files.get('package.json');
  if (!bytes) return new Set();
  const { value, problems } = new SourceDocument(path.join(folder, 'package.json'), bytes);
  if (value === undefined) throw new ProblemsError(problems);
  return new Set(['dependencies', 'devDependencies'].flatMap((field) => Object.keys(own(value, field) ?? {})));
}

function packageOf(request: string): string {
  return request.split('/', request.startsWith('@') ? 2 : 1).join('/');
}

export function importsOf(bundle: Bundle): (Position & { file: string; request: string; inTry?: boolean })[] {
  return [...bundle.files].flatMap(([file, bytes]) => {
    const isPageScript = file.startsWith('shared/');
    const parsed = isScriptFile(file) && isUtf8(bytes) && parseFile(bundle, file, isPageScript ? 'script' : 'module');
    if (!parsed || !('program' in parsed)) return [];
    const imports = isPageScript ? analyzeScript(parsed.program).requires : analyzeModule(parsed.program).imports;
    return imports.map((found) => ({ ...found, file }));
  });
}

function loaderOf(request: string): string {
  const load = (name: string): string => `require(${JSON.stringify(name)})`;
  const pdfJs = /^pdfjs-dist(?:$|\/(?:legacy\/)?build\/(pdf(?:\.worker)?)(?:\.min)?(?:\.m?js)?$)/.exec(request);
  if (!pdfJs) return load(request);
  // Only pdf.js's legacy build runs on Node's V8. It starts no worker if it finds the worker's code in this global.
  const worker = `(globalThis.pdfjsWorker ??= ${load('pdfjs-dist/legacy/build/pdf.worker')})`;
  return pdfJs[1] === 'pdf.worker' ? worker : `(${worker}, ${load('pdfjs-dist/legacy/build/pdf')})`;
}

/** `external` names those of Node's modules that the sandbox is to supply. */
function bundleTogether(
  requests: string[],
  folder: string,
  external: string[] = [],
): { code: Buffer } | { failure: string } {
  const loaders = requests.map((request) => `${JSON.stringify(request)}: () => ${loaderOf(request)}`);
  try {
    const { outputFiles, metafile } = esbuild().buildSync({
      stdin: { contents: `module.exports = { ${loaders.join(', ')} };`, resolveDir: folder },
      absWorkingDir: folder,
      bundle: true,
      write: false,
      metafile: true,
      format: 'cjs',
      // A package's browser build does not depend on Node's built-in modules.
      platform: 'browser',
      target: 'es2025',
      external,
      resolveExtensions: ['.tsx', '.ts', '.jsx', '.js', '.css', '.json', '.mjs'],
      banner: { js: 'const __process = require("process");' },
      define: { global: 'globalThis', self: 'globalThis', 'process.env.NODE_ENV': '"production"', ...processMembers },
      minifyWhitespace: true,
      tsconfigRaw: {},
      logLevel: 'silent',
    });
    const packageFolders = requests.flatMap((request) => packageFolderOf(packageOf(request), folder) ?? []);
    const inputs = Object.keys(metafile.inputs)
      .filter((input) => !/^(<|\(disabled\))/.test(input))
      .map((input) => path.resolve(folder, input));
    // Without this check, a package could import any JSON file on the host into the sandbox.
    const outsideFile = inputs.find(
      (input) =>
        !input.split(path.sep).includes('node_modules') &&
        !packageFolders.some((packageFolder) => input.startsWith(packageFolder)),
    );
    if (outsideFile) return { failure: `imports ${outsideFile}, which is outside any package. Use another package.` };
    const code = Buffer.from(outputFiles[0]?.contents ?? []);
    return code.length <= limits.packagesBytes
      ? { code }
      : { failure: `is over the limit of ${formatBytes(limits.packagesBytes)}. Import fewer or smaller packages.` };
  } catch (thrown) {
    const { errors } = thrown as Partial<BuildFailure>;
    if (!errors) throw thrown;
    const supplied = missingIn(errors).filter((name) => suppliedModules.test(name) && !external.includes(name));
    if (supplied.length > 0) return bundleTogether(requests, folder, [...external, ...supplied]);
    return { failure: describeBuildErrors(errors, folder) };
  }
}

/** Returns the package's real folder, which is outside node_modules if the package is a symbolic link. */
function packageFolderOf(name: string, folder: string): string | undefined {
  const searchPaths = createRequire(path.join(folder, 'package.json')).resolve.paths(`${name}/`) ?? [];
  const found = searchPaths
    .map((candidate) => path.join(candidate, name))
    .find((candidate) => fs.existsSync(candidate));
  return found && fs.realpathSync(found) + path.sep;
}

function missingIn(errors: BuildFailure['errors']): string[] {
  return [...new Set(errors.flatMap(({ text }) => /^Could not resolve "(.*)"/.exec(text)?.[1] ?? []))];
}

function describeBuildErrors(errors: BuildFailure['errors'], folder: string): string {
  const missing = missingIn(errors);
  const builtins = missing.filter(isBuiltin);
  if (builtins.length > 0)
    return `needs Node's built-in ${builtins.join(', ')}, which packages cannot use in the sandbox. Use its browser build, or another package.`;
  if (missing.length > 0) return `cannot be bundled: "${missing[0]}" is not installed. Run "npm install" in ${folder}.`;
  return `cannot be bundled: ${errors[0]?.text}. Only pure JavaScript can be used.`;
}
