import { asError } from '../../core/errors.ts';
import { suggest } from '../../core/text.ts';
import { isScriptFile, parseFile, sourcePosition } from '../bundle/built.ts';
import type { Bundle } from '../bundle/bundle.ts';
import { problemsInJson, type Reporter } from '../parse/document.ts';
import type { BrowserNode } from '../model/graph.ts';
import { missingModuleMessage, resolveModule } from '../bundle/modules.ts';
import type { Problem } from '../parse/problems.ts';
import { startOfFile, analyzeScript, type Position, type ScriptAnalysis } from '../bundle/script-analysis.ts';

/** Checks the scripts of browser nodes and the files that they require. Each file is checked once. */
export class ScriptChecker {
  readonly problems: Problem[] = [];
  readonly #bundle: Bundle;
  readonly #checked = new Map<string, { analysis?: ScriptAnalysis; requires: string[] }>();

  constructor(bundle: Bundle) {
    this.#bundle = bundle;
  }

  checkNode({ key, script, inputs }: BrowserNode, document: Reporter): void {
    if (!script) return;
    if (!this.#bundle.files.has(script)) {
      const scripts = [...this.#bundle.files.keys()].filter((file) => file.startsWith('shared/') && isScriptFile(file));
      const remedy = scripts.length > 0 ? suggest(script, scripts) : 'Add the file.';
      document.report(['nodes', key, 'script'], `The script ${script} does not exist. ${remedy}`, 'script');
      return;
    }
    const analysis = this.#checkFile(script);
    if (analysis && !analysis.mentionsExports) {
      this.#report(
        script,
        startOfFile,
        'It exports nothing. Write module.exports = async ({ page, args }) => { … }, or export default.',
      );
    }
    if (inputs && analysis?.pageParameter) {
      const message = `The node "${key}" declares inputs, so its script must take ({ page, args }), not (page).`;
      this.#report(script, sourcePosition(this.#bundle, script, analysis.pageParameter), message, 'error');
    }
  }

  /** Returns whether the script, or a file that it requires, calls `handoff`. */
  mayHandOff(script: string): boolean {
    this.#checkFile(script);
    const files = new Set([script]);
    for (const file of files) for (const required of this.#checked.get(file)?.requires ?? []) files.add(required);
    return [...files].some((file) => this.#checked.get(file)?.analysis?.mayHandOff);
  }

  #checkFile(file: string): ScriptAnalysis | undefined {
    const known = this.#checked.get(file);
    if (known) return known.analysis;
    const analysis = this.#read(file);
    const requires: string[] = [];
    this.#checked.set(file, { analysis, requires });
    const inSource = (position: Position): Position => sourcePosition(this.#bundle, file, position);
    for (const position of analysis?.dynamicImports ?? [])
      this.#report(
        file,
        inSource(position),
        'There is no import(…) in the sandbox. Use require(…), or import at the top of the file.',
      );
    for (const { request, inTry, ...position } of analysis?.requires ?? []) {
      const resolution = resolveModule(this.#bundle, request, file);
      if ('builtin' in resolution || 'package' in resolution) continue;
      const found = 'candidates' in resolution && resolution.candidates.find((path) => this.#bundle.files.has(path));
      if (found) {
        requires.push(found);
        this.#checkFile(found);
      } else {
        const message =
          'refusal' in resolution ? resolution.refusal : missingModuleMessage(request, resolution.candidates);
        this.#report(file, inSource(position), message, inTry ? 'warning' : 'script');
      }
    }
    return analysis;
  }

  #read(file: string): ScriptAnalysis | undefined {
    const bytes = this.#bundle.files.get(file) ?? Buffer.alloc(0);
    try {
      if (file.endsWith('.json')) {
        for (const problem of problemsInJson(file, bytes)) this.#report(file, problem, problem.message);
        return undefined;
      }
      const parsed = parseFile(this.#bundle, file, 'script');
      if ('program' in parsed) return analyzeScript(parsed.program);
      this.#report(file, parsed.syntaxError, parsed.syntaxError.message);
    } catch (error) {
      this.#report(file, startOfFile, asError(error).message);
    }
    return undefined;
  }

  #report(file: string, { line, column }: Position, message: string, severity: Problem['severity'] = 'script'): void {
    this.problems.push({ file, line, column, severity, message });
  }
}
