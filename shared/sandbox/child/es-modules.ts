// Flow scripts run as V8's own modules, so that bindings, cycles, top-level await and line numbers are as in Node.
import type ivm from 'isolated-vm';
import { sourceUrlOf } from '../../core/source-url.ts';
import type { FlowModule } from '../../workflow/bundle/flow-modules.ts';

// The runtime is evaluated first, and takes itself out of the script's sight.
const runtimeSource = 'export default globalThis.__runtime; delete globalThis.__runtime;';
const entrySource = "import runtime from 'runtime'; import * as script from 'script'; runtime.run(script);";
const filename = '/stepwright/module.js';

export async function evaluateModules(isolate: ivm.Isolate, context: ivm.Context, json: string): Promise<void> {
  const authored = JSON.parse(json) as FlowModule[];
  // A blocking call is quicker, but none may come after a package's code has begun, since that can loop.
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

/** The source of a module that stands for a `system/*` module or a package. */
async function reexports(context: ivm.Context, name: string): Promise<string> {
  const keys = String(await context.evalClosure('return JSON.stringify(Object.keys(__runtime.exportsOf($0)))', [name]));
  const exported = (JSON.parse(keys) as string[])
    .map((key) => JSON.stringify(key))
    .map((key, index) => `const _${index} = all[${key}]; export { _${index} as ${key} };`);
  return `import $ from 'runtime'; const all = $.exportsOf(${JSON.stringify(name)}); ${exported.join(' ')}`;
}
