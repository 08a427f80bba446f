import { posix } from 'path';
import { sourceUrlOf } from '../../core/source-url.ts';
import type { BuiltinModule } from '../../workflow/bundle/modules.ts';
import { evaluate } from './bundles.ts';
import { call, HostError } from './host.ts';
import { packageLoader } from './packages.ts';

type Wrapper = (...args: unknown[]) => void;

const loadPackage = packageLoader(() => call({ op: 'loadPackages', path: '' }));

/** A CommonJS loader for the files in `shared/`. The host resolves each request. */
export class Modules {
  readonly #builtins: Record<BuiltinModule, unknown>;
  readonly #loaded = new Map<string, { exports: unknown }>();

  constructor(builtins: Record<BuiltinModule, unknown>) {
    this.#builtins = builtins;
  }

  load(file: string): unknown {
    const known = this.#loaded.get(file);
    if (known) return known.exports;
    const source = sourceOf(file);
    const filename = `/home/agent/${file}`;
    const module = { exports: file.endsWith('.json') ? parseJson(file, source) : {}, filename };
    this.#loaded.set(file, module);
    if (file.endsWith('.json')) return module.exports;
    try {
      const require = (request: unknown): unknown => this.#require(String(request), file);
      compile(file, source).call(module.exports, module.exports, require, module, filename, posix.dirname(filename));
    } catch (error) {
      this.#loaded.delete(file);
      throw error;
    }
    return module.exports;
  }

  #require(request: string, from: string): unknown {
    const found = call({ op: 'resolve', path: from, request });
    if ('refusal' in found) throw notFound(found.refusal);
    if ('package' in found) return loadPackage(found.package);
    return 'builtin' in found ? this.#builtins[found.builtin] : this.load(found.file);
  }
}

function notFound(message: string): Error {
  return Object.assign(new Error(message), { code: 'MODULE_NOT_FOUND' });
}

function sourceOf(file: string): string {
  try {
    const loaded = call({ op: 'load', path: file });
    if ('refusal' in loaded) throw syntaxErrorIn(file) ?? new Error(loaded.refusal);
    return loaded.source;
  } catch (error) {
    throw error instanceof HostError ? notFound(`The script ${file} does not exist. Add the file.`) : error;
  }
}

function parseJson(file: string, source: string): unknown {
  try {
    return JSON.parse(source);
  } catch (cause) {
    throw new SyntaxError(`${file}: ${(cause as Error).message}`, { cause });
  }
}

function compile(file: string, source: string): Wrapper {
  // The wrapper opens on the script's first line, so that lines keep their numbers.
  const opening = '(function (exports, require, module, __filename, __dirname) {';
  try {
    return evaluate(`${opening}${source.replace(/^#!/, '//')}\n})\n//# sourceURL=${sourceUrlOf(file)}`) as Wrapper;
  } catch (error) {
    throw syntaxErrorIn(file) ?? error;
  }
}

/** Asks the host to locate a syntax error, because eval does not report its position. */
function syntaxErrorIn(file: string): Error | null {
  const found = call({ op: 'findSyntaxError', path: file });
  return (
    found &&
    Object.assign(new SyntaxError(found.message), {
      stack: `    at ${sourceUrlOf(file)}:${found.line}:${found.column}`,
    })
  );
}
