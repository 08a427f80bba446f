// Flow scripts run as V8's own modules, so that bindings, cycles, top-level await and line numbers are as in Node.
import type ivm from 'isolated-vm';
import { sourceUrlOf } from '../../core/source-url.ts';
import type { FlowModule } from '../../workflow/bundle/flow-modules.ts';

// This module is evaluated first, and deletes the global so that the script cannot see it.
const runtimeSource = 'export default globalThis.__runtime; delete globalThis.__runtime;';
const entrySource = "import runtime from 'runtime'; import * as script from 'script'; runtime.run(script);";
const filename = '/stepwright/module.js';

export async function evaluateModules(isolate: ivm.Isolate, context: ivm.Context, json: string): Promise<void> {
  const authored = JSON.parse(json) as FlowModule[];
  // Synchronous calls are faster, but are safe only until a package's code starts, because that code may loop forever.
  const compile = (source: string, name = filename): ivm.Module =>
    isolate.compileModuleSync(source, { filename: name });
  const entry = compile(entrySource);
  const modules = new Map([['runtime', compile(runtimeSource)]]);
  const importsOf = new Map([[entry, new Map([['script', authored[0]?.file ?? '']])]]);
  for (const { file, source, imports } of authored) {
    const module = compile(source, sourceUrlOf(file));
    modules.set(file, module);
    importsOf.set(module, new Map(imports));
  }
  for (const [, name] of authored.flatMap(({ imports }) => imports)) {
    if (!modules.has(name))
      modules.set(name, await isolate.compileModule(await reexports(context, name), { filename }));
  }
  await entry.instantiate(
    context,
    (request, referrer) => modules.get(importsOf.get(referrer)?.get(request) ?? request) ?? entry,
  );
  await entry.evaluate();
}

/** Returns the source of an ES module that re-exports a `system/*` module or a package. */
async function reexports(context: ivm.Context, name: string): Promise<string> {
  const keys = String(await context.evalClosure('return JSON.stringify(Object.keys(__runtime.exportsOf($0)))', [name]));
  const exported = (JSON.parse(keys) as string[])
    .map((key) => JSON.stringify(key))
    .map((key, index) => `const _${index} = all[${key}]; export { _${index} as ${key} };`);
  return `import $ from 'runtime'; const all = $.exportsOf(${JSON.stringify(name)}); ${exported.join(' ')}`;
}
