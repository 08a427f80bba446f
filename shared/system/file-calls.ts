// The host's side of a script's blocking calls for files and modules.
import { asError, InputError } from '../core/errors.ts';
import { limits } from '../core/limits.ts';
import { decodeText } from '../core/text.ts';
import type { Tokens } from '../credentials/tokens.ts';
import type { CallResults, FileCall, Reply } from '../sandbox/messages.ts';
import { builtFiles, builtScript, isScriptFile, type BuiltScript } from '../workflow/bundle/built.ts';
import { missingModuleMessage, resolveModule } from '../workflow/bundle/modules.ts';
import { parseScript } from '../workflow/bundle/script-analysis.ts';
import { refusingCutTokens } from './cut-tokens.ts';
import { FileError } from './files/errors.ts';
import type { FileSystem } from './files/file-system.ts';
import type { RunFiles } from './files/run-files.ts';
import { readTableFile, writeTableFile } from './table-calls.ts';

export class FileCalls {
  readonly #files: RunFiles;
  readonly #tokens: Tokens;

  constructor(files: RunFiles, tokens: Tokens) {
    this.#files = files;
    this.#tokens = tokens;
  }

  async answer(call: FileCall): Promise<Reply> {
    try {
      return { value: await this.#files.use((system) => this.#perform(system, call)) };
    } catch (error) {
      if (error instanceof FileError) return { error: { code: error.code, hint: error.hint } };
      if (error instanceof InputError || error instanceof TypeError)
        return { thrown: { name: error.name, message: error.message } };
      throw error;
    }
  }

  async #perform(system: FileSystem, call: FileCall): Promise<unknown> {
    // A placeholder is meaningless outside this run, so it becomes `##KEY##` again in file names and contents.
    const path = this.#tokens.deactivate(call.path);
    switch (call.op) {
      case 'stat':
        return system.stat(path);
      case 'list':
        return system.list(path);
      case 'read':
        return (await system.read(path, call.offset, call.length)).toString('base64');
      case 'write':
        return system.write(path, this.#tokens.deactivateBytes(Buffer.from(call.base64, 'base64')), call.mode);
      case 'readTable':
        return readTableFile(system, path, call.options);
      case 'writeTable':
        return writeTableFile(system, path, call, this.#tokens);
      case 'makeDirectory':
        return system.makeDirectory(path);
      case 'remove':
        return system.remove(path, call.kind);
      case 'rename':
        return system.rename(path, this.#tokens.deactivate(call.to));
      case 'copy':
        return system.copy(path, this.#tokens.deactivate(call.to));
      case 'resolve':
        return this.#resolve(system, call.request, path);
      case 'load':
        return this.#load(system, path);
      case 'loadPackages':
        // Tokens in packages are not activated, because the workflow's author did not write them.
        return this.#files.bundle.files.get(builtFiles.packages)?.toString();
      case 'findSyntaxError': {
        const built = this.#builtScript(path);
        if (built && 'problem' in built) return built.problem;
        const loaded = await this.#load(system, path);
        const parsed = 'source' in loaded && parseScript(loaded.source);
        return parsed && 'syntaxError' in parsed ? parsed.syntaxError : null;
      }
    }
  }

  async #resolve(system: FileSystem, request: string, from: string): Promise<CallResults['resolve']> {
    const resolution = resolveModule(this.#files.bundle, request, from);
    if (!('candidates' in resolution)) return resolution;
    for (const file of resolution.candidates) if (await system.exists(file)) return { file };
    return { refusal: missingModuleMessage(request, resolution.candidates) };
  }

  #builtScript(file: string): BuiltScript | undefined {
    return this.#files.isUnmodified(file) ? builtScript(this.#files.bundle, file) : undefined;
  }

  async #load(system: FileSystem, file: string): Promise<CallResults['load']> {
    if (!/^shared(\/(?!\.\.?(\/|$))[^/]+)+$/.test(file)) return { refusal: `${file} is not inside shared/.` };
    const bytes = await system.read(file, 0, limits.folderBytes.shared);
    const built = this.#builtScript(file);
    if (built && 'problem' in built) return { refusal: built.problem.message };
    try {
      const source = built?.code ?? decodeText(bytes, file);
      // Tokens are not activated in JSON files or in files that a script wrote, because those are data.
      const isAuthored = isScriptFile(file) && this.#files.isUnmodified(file);
      return { source: isAuthored ? this.#tokens.activate(refusingCutTokens(source)) : source };
    } catch (error) {
      return { refusal: asError(error).message };
    }
  }
}
