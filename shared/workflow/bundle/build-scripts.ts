// Compiles TypeScript, and page scripts that are ES modules, for the sandbox. It does not run them or check types.
import { isUtf8 } from 'node:buffer';
import { createRequire, type SourceMapPayload } from 'node:module';
import type { BuildFailure } from 'esbuild';
import { decodeText } from '../../core/text.ts';
import { builtFiles, isScriptFile, type BuiltScript } from './built.ts';
import type { Bundle } from './bundle.ts';
import { parseScript } from './script-analysis.ts';

/** Loads esbuild on first use, because it starts a process that many workflows do not need. */
export function esbuild(): typeof import('esbuild') {
  return createRequire(import.meta.url)('esbuild') as typeof import('esbuild');
}

export function buildScripts({ files }: Bundle): void {
  for (const [file, bytes] of [...files]) {
    if (!isScriptFile(file) || !isUtf8(bytes)) continue;
    const source = decodeText(bytes, file);
    const isPageScript = file.startsWith('shared/');
    if (file.endsWith('ts') || (isPageScript && isEsModule(source))) {
      files.set(builtFiles.script(file), Buffer.from(JSON.stringify(build(source, file.endsWith('ts'), isPageScript))));
    }
  }
}

function isEsModule(source: string): boolean {
  return /(^|;)\s*(import|export)\b/m.test(source) && 'syntaxError' in parseScript(source);
}

function build(source: string, isTypeScript: boolean, isPageScript: boolean): BuiltScript {
  try {
    const { code, map } = esbuild().transformSync(source, {
      loader: isTypeScript ? 'ts' : 'js',
      format: isPageScript ? 'cjs' : 'esm',
      target: 'es2025',
      charset: 'utf8',
      sourcemap: 'external',
      sourcesContent: false,
      // The sandbox opens its wrapper on the first line, which would shift that line's columns.
      banner: ';',
      logLevel: 'silent',
    });
    return { code, map: JSON.parse(map) as SourceMapPayload };
  } catch (thrown) {
    const [error] = (thrown as Partial<BuildFailure>).errors ?? [];
    if (!error) throw thrown;
    const message = error.text.startsWith('Top-level await')
      ? 'A page script cannot await outside its function. Move this await into the function'
      : error.text;
    return {
      problem: { line: error.location?.line ?? 1, column: (error.location?.column ?? 0) + 1, message: `${message}.` },
    };
  }
}
