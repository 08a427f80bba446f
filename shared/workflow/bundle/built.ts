// Reads a workflow's compiled scripts and packages. They are stored in the bundle, so a runner needs no compiler.
import { SourceMap, type SourceMapPayload } from 'node:module';
import { own } from '../../core/json.ts';
import { decodeText } from '../../core/text.ts';
import type { Bundle } from './bundle.ts';
import { parseScript, type Position } from './script-analysis.ts';

export type BuiltScript = { code: string; map: SourceMapPayload } | { problem: Position & { message: string } };

/** Maps each imported package to null if it was bundled, or else to the error message. */
export type PackageIndex = Record<string, string | null>;

export const builtFiles = {
  script: (file: string): string => `built/${file}.json`,
  packageIndex: 'built/packages.json',
  /** This file exports one loader function for each imported package. */
  packages: 'built/packages.js',
};

/** The files that a person wrote. */
export function sourceFilesOf({ files }: Bundle): Map<string, Buffer> {
  return new Map([...files].filter(([file]) => !file.startsWith('built/')));
}

const parsed = new WeakMap<Buffer, unknown>();

function readJsonFile({ files }: Bundle, file: string): unknown {
  const bytes = files.get(file);
  if (bytes && !parsed.has(bytes)) parsed.set(bytes, JSON.parse(bytes.toString()));
  return bytes && parsed.get(bytes);
}

/** Returns undefined for a file that needed no compiling. */
export function builtScript(bundle: Bundle, file: string): BuiltScript | undefined {
  return readJsonFile(bundle, builtFiles.script(file)) as BuiltScript | undefined;
}

/** Returns undefined if `request` is not a package that the workflow's package.json lists. */
export function findPackage(bundle: Bundle, request: string): { package: string } | { refusal: string } | undefined {
  const refusal = own(readJsonFile(bundle, builtFiles.packageIndex), request);
  if (refusal === undefined) return undefined;
  return typeof refusal === 'string' ? { refusal } : { package: request };
}

/** Maps a position in compiled code to its position in the source file. */
export function sourcePosition(bundle: Bundle, file: string, position: Position): Position {
  const built = builtScript(bundle, file);
  if (!built || !('map' in built)) return position;
  const origin = new SourceMap(built.map).findOrigin(position.line, position.column);
  return 'lineNumber' in origin ? { line: origin.lineNumber, column: origin.columnNumber } : { line: 1, column: 1 };
}

/** Parses a script's compiled code, or its source if it needed no compiling. Throws if the file is not text. */
export function parseFile(
  bundle: Bundle,
  file: string,
  kind: 'script' | 'module',
): ReturnType<typeof parseScript> & { code?: string } {
  const script = builtScript(bundle, file) ?? { code: decodeText(bundle.files.get(file) ?? Buffer.alloc(0), file) };
  return 'code' in script ? { ...parseScript(script.code, kind), code: script.code } : { syntaxError: script.problem };
}

export function isScriptFile(file: string): boolean {
  return /^(shared|src\/scripts)\/.*\.[cm]?[jt]s$/.test(file) && !/\.d\.[cm]?ts$/.test(file);
}
