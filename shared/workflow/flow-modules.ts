// A flow script and all that it imports. Validation and the engine both ask here.
import { posix } from 'node:path';
import { asError } from '../core/errors.ts';
import { cutText, decodeText, suggest } from '../core/text.ts';
import type { Bundle } from './bundle.ts';
import { SourceDocument } from './document.ts';
import { missingModule, systemModules } from './modules.ts';
import type { Problem } from './problems.ts';
import { moduleFactsOf, parseScript, type Position } from './script-facts.ts';

const root = 'src/scripts/';
const start: Position = { line: 1, column: 1 };

export interface FlowModule {
  /** From the workflow's folder. */
  file: string;
  source: string;
  /** Each request, with the file or the system module that it means. */
  imports: [string, string][];
}

export interface LinkedScript {
  /** The script itself is first. */
  modules: FlowModule[];
  problems: Problem[];
}

/** The path from the workflow's folder. Undefined if it leaves `src/scripts/`. */
export function flowScriptPath(written: string): string | undefined {
  const relative = written.replaceAll('\\', '/');
  const file = posix.join(root, relative).normalize('NFC');
  return file.startsWith(root) && !relative.startsWith('/') ? file : undefined;
}

export function scriptOutside(written: string): string {
  return `The script "${cutText(written, 200)}" is outside ${root}. Give its path from that folder.`;
}

export function missingScript({ files }: Bundle, file: string): string {
  const scripts = [...files.keys()].filter((other) => other.startsWith(root));
  const shown = cutText(file, 200);
  return `The script ${shown} does not exist. ${scripts.length > 0 ? suggest(shown, scripts) : 'Add the file.'}`;
}

const linked = new WeakMap<Bundle, Map<string, LinkedScript>>();

/** `script` is a file of the bundle. */
export function linkFlowScript(bundle: Bundle, script: string): LinkedScript {
  const known = linked.get(bundle) ?? new Map<string, LinkedScript>();
  const result = known.get(script) ?? link(bundle, script);
  linked.set(bundle, known.set(script, result));
  return result;
}

function link({ files }: Bundle, script: string): LinkedScript {
  const modules: FlowModule[] = [];
  const problems: Problem[] = [];
  const needed = new Set([script]);
  for (const file of needed) {
    const report = ({ line, column }: Position, message: string): void =>
      void problems.push({ file, line, column, severity: 'script', message });
    const read = readModule(file, files.get(file) ?? Buffer.alloc(0), report);
    if (!read) continue;
    if (file === script && !read.mayExportExec)
      report(start, 'It exports no exec. Write: export async function exec(props) { … }');
    const imports = read.imports.flatMap(({ request, ...position }): [string, string][] => {
      if (systemModules.some((name) => name === request)) return [[request, request]];
      const candidates = candidatesOf(request, file);
      const found = candidates.find((candidate) => files.has(candidate));
      if (found) needed.add(found);
      else report(position, candidates.length > 0 ? missingModule(request, candidates) : forbidden(request));
      return found ? [[request, found]] : [];
    });
    modules.push({ file, source: read.source, imports });
  }
  return { modules, problems };
}

function readModule(
  file: string,
  bytes: Buffer,
  report: (position: Position, message: string) => void,
): { source: string; imports: (Position & { request: string })[]; mayExportExec: boolean } | undefined {
  try {
    const source = decodeText(bytes, file);
    if (file.endsWith('.json')) {
      for (const problem of new SourceDocument(file, bytes).problems) report(problem, problem.message);
      return { source: `export default JSON.parse(${JSON.stringify(source)});`, imports: [], mayExportExec: false };
    }
    const parsed = parseScript(source, 'module');
    if ('program' in parsed) {
      const { dynamicImports, ...facts } = moduleFactsOf(parsed.program);
      for (const position of dynamicImports) report(position, 'There is no import(…). Import at the top of the file.');
      return { source, ...facts };
    }
    report(parsed.syntaxError, parsed.syntaxError.message);
  } catch (error) {
    report(start, asError(error).message);
  }
  return undefined;
}

function candidatesOf(request: string, from: string): string[] {
  const file = posix.join(posix.dirname(from), request).normalize('NFC');
  if (!/^\.\.?\//.test(request) || !file.startsWith(root)) return [];
  return /\.(m?js|json)$/.test(file) ? [file] : [`${file}.js`, `${file}/index.js`];
}

function forbidden(request: string): string {
  return `Cannot import '${request}'. A flow script can import ${systemModules.join(', ')}, and files inside ${root} by a relative path.`;
}
