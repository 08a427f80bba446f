// Resolves a flow script's imports. Validation and the engine share this code, so they always agree.
import { posix } from 'node:path';
import { asError } from '../../core/errors.ts';
import { cutText, decodeText, suggest } from '../../core/text.ts';
import { findPackage, parseFile, sourcePosition } from './built.ts';
import { isKeenProject, type Bundle } from './bundle.ts';
import { problemsInJson } from '../parse/document.ts';
import { candidateFiles, missingModuleMessage, systemModules } from './modules.ts';
import type { Problem } from '../parse/problems.ts';
import { startOfFile, analyzeModule, type Position } from './script-analysis.ts';

const root = 'src/scripts/';
export const packagePrefix = 'package:';
const builtIn = [...systemModules, 'stepwright', 'crypto'];
const keenModules = ['system/settings', 'system/secrets'];

export interface FlowModule {
  /** The path is relative to the workflow's folder. */
  file: string;
  source: string;
  /** Pairs each import specifier with the file, system module or package that it resolves to. */
  imports: [string, string][];
}

export interface LinkedScript {
  /** The first module is the script itself. */
  modules: FlowModule[];
  problems: Problem[];
}

/** Returns the script's path relative to the workflow's folder, or undefined if it is outside `src/scripts/`. */
export function flowScriptPath(written: string): string | undefined {
  const relative = written.replaceAll('\\', '/');
  const file = posix.join(root, relative).normalize('NFC');
  return file.startsWith(root) && !relative.startsWith('/') ? file : undefined;
}

export function scriptOutsideMessage(written: string): string {
  return `The script "${cutText(written, 200)}" is outside ${root}. Write its path relative to that folder.`;
}

export function missingScriptMessage({ files }: Bundle, file: string): string {
  const scripts = [...files.keys()].filter((other) => other.startsWith(root));
  const shown = cutText(file, 200);
  return `The script ${shown} does not exist. ${scripts.length > 0 ? suggest(shown, scripts) : 'Add the file.'}`;
}

const linked = new WeakMap<Bundle, Map<string, LinkedScript>>();

/** Returns the script and every file that it imports. `script` must be a file in the bundle. */
export function linkFlowScript(bundle: Bundle, script: string): LinkedScript {
  const known = linked.get(bundle) ?? new Map<string, LinkedScript>();
  const result = known.get(script) ?? link(bundle, script);
  linked.set(bundle, known.set(script, result));
  return result;
}

function link(bundle: Bundle, script: string): LinkedScript {
  const { files } = bundle;
  const modules: FlowModule[] = [];
  const problems: Problem[] = [];
  const needed = new Set([script]);
  const available = isKeenProject(bundle) ? [...builtIn, ...keenModules] : builtIn;
  for (const file of needed) {
    const report = ({ line, column }: Position, message: string): void =>
      void problems.push({ file, line, column, severity: 'script', message });
    const read = readModule(bundle, file, report);
    if (!read) continue;
    if (file === script && !read.mayExportExec)
      report(startOfFile, 'The script exports no exec function. Write: export async function exec(props) { … }');
    const imports = read.imports.flatMap(({ request, ...position }): [string, string][] => {
      if (request === 'node:crypto') return [[request, 'crypto']];
      if (available.includes(request)) return [[request, request]];
      const listed = findPackage(bundle, request);
      if (listed && 'package' in listed) return [[request, packagePrefix + request]];
      const candidates = candidatesOf(request, file);
      const found = candidates.find((candidate) => files.has(candidate));
      if (found) {
        needed.add(found);
        return [[request, found]];
      }
      const message =
        candidates.length > 0 ? missingModuleMessage(request, candidates) : forbiddenImport(request, available);
      report(sourcePosition(bundle, file, position), listed?.refusal ?? message);
      return [];
    });
    modules.push({ file, source: read.source, imports });
  }
  return { modules, problems };
}

function readModule(
  bundle: Bundle,
  file: string,
  report: (position: Position, message: string) => void,
): { source: string; imports: (Position & { request: string })[]; mayExportExec: boolean } | undefined {
  try {
    if (file.endsWith('.json')) {
      const bytes = bundle.files.get(file) ?? Buffer.alloc(0);
      const source = decodeText(bytes, file);
      for (const problem of problemsInJson(file, bytes)) report(problem, problem.message);
      return { source: `export default JSON.parse(${JSON.stringify(source)});`, imports: [], mayExportExec: false };
    }
    const { code: source = '', ...parsed } = parseFile(bundle, file, 'module');
    if ('program' in parsed) {
      const { dynamicImports, ...analysis } = analyzeModule(parsed.program);
      for (const position of dynamicImports)
        report(
          sourcePosition(bundle, file, position),
          'There is no import(…) in the sandbox. Import at the top of the file.',
        );
      return { source, ...analysis };
    }
    report(parsed.syntaxError, parsed.syntaxError.message);
  } catch (error) {
    report(startOfFile, asError(error).message);
  }
  return undefined;
}

function candidatesOf(request: string, from: string): string[] {
  const file = posix.join(posix.dirname(from), request).normalize('NFC');
  if (!/^\.\.?\//.test(request) || !file.startsWith(root)) return [];
  return candidateFiles(file);
}

function forbiddenImport(request: string, available: string[]): string {
  return `Cannot import '${request}'. A flow script can import ${available.join(', ')}, files inside ${root} by a relative path, and the packages that the workflow's package.json lists.`;
}
