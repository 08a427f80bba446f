// What loading has built from a workflow's scripts. It travels in the bundle, so that a runner needs no compiler.
import { SourceMap, type SourceMapPayload } from 'node:module';
import { own } from '../../core/json.ts';
import { decodeText } from '../../core/text.ts';
import type { Bundle } from './bundle.ts';
import { parseScript, type Position } from './script-facts.ts';

export type BuiltScript = { code: string; map: SourceMapPayload } | { problem: Position & { message: string } };

/** Each import of a listed package, with null if it was bundled, or else the reason why not. */
export type PackageIndex = Record<string, string | null>;

export const builtFiles = {
  script: (file: string): string => `built/${file}.json`,
  packageIndex: 'built/packages.json',
  /** It sets `module.exports` to a function for each import, which loads it. */
  packages: 'built/packages.js',
};

const parsed = new WeakMap<Buffer, unknown>();

function read({ files }: Bundle, file: string): unknown {
  const bytes = files.get(file);
  if (bytes && !parsed.has(bytes)) parsed.set(bytes, JSON.parse(bytes.toString()));
  return bytes && parsed.get(bytes);
}

/** Undefined for a file that runs as it is written. */
export function builtScript(bundle: Bundle, file: string): BuiltScript | undefined {
  return read(bundle, builtFiles.script(file)) as BuiltScript | undefined;
}

/** Undefined if `request` is no listed package. */
export function findPackage(bundle: Bundle, request: string): { package: string } | { refusal: string } | undefined {
  const refusal = own(read(bundle, builtFiles.packageIndex), request);
  if (refusal === undefined) return undefined;
  return typeof refusal === 'string' ? { refusal } : { package: request };
}

/** Where a position in the code that runs stands in the file that the author wrote. */
export function writtenPosition(bundle: Bundle, file: string, position: Position): Position {
  const built = builtScript(bundle, file);
  if (!built || !('map' in built)) return position;
  const origin = new SourceMap(built.map).findOrigin(position.line, position.column);
  return 'lineNumber' in origin ? { line: origin.lineNumber, column: origin.columnNumber } : { line: 1, column: 1 };
}

/** A script's code, or its first problem. Throws for a file that is not text. */
export function codeOf(bundle: Bundle, file: string): { code: string } | Extract<BuiltScript, { problem: unknown }> {
  return builtScript(bundle, file) ?? { code: decodeText(bundle.files.get(file) ?? Buffer.alloc(0), file) };
}

export function parseFile(
  bundle: Bundle,
  file: string,
  kind: 'script' | 'module',
): ReturnType<typeof parseScript> & { code?: string } {
  const read = codeOf(bundle, file);
  return 'code' in read ? { ...parseScript(read.code, kind), code: read.code } : { syntaxError: read.problem };
}

export function isScriptFile(file: string): boolean {
  return /^(shared|src\/scripts)\/.*\.[cm]?[jt]s$/.test(file) && !/\.d\.[cm]?ts$/.test(file);
}
