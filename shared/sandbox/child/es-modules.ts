// Flow scripts run as V8's own modules, so that bindings, cycles, top-level await and line numbers are as in Node.
import type ivm from 'isolated-vm';
import type { FlowModule } from '../../workflow/flow-modules.ts';

// The runtime is evaluated first, and takes itself out of the script's sight.
const runtimeSource = 'export default globalThis.__runtime; delete globalThis.__runtime;';
const entrySource = "import runtime from 'runtime'; import * as script from 'script'; runtime.run(script);";

export async function evaluateModules(isolate: ivm.Isolate, context: ivm.Context, json: string): Promise<void> {
  const authored = JSON.parse(json) as FlowModule[];
  const modules = new Map<string, ivm.Module>();
  const importsOf = new Map<ivm.Module, Map<string, string>>();
  const add = async (
    name: string,
    source: string,
    imports: [string, string][],
    filename = '/stepwright/module.js',
  ): Promise<ivm.Module> => {
    const module = await isolate.compileModule(source, { filename });
    modules.set(name, module);
    importsOf.set(module, new Map(imports));
    return module;
  };

  await add('runtime', runtimeSource, []);
  for (const { file, source, imports } of authored) await add(file, source, imports, urlOf(file));
  for (const [, name] of authored.flatMap(({ imports }) => imports)) {
    if (modules.has(name)) continue;
    const keys = String(
      await context.evalClosure('return JSON.stringify(Object.keys(__runtime.exportsOf($0)))', [name]),
    );
    const exported = (JSON.parse(keys) as string[])
      .map((key) => JSON.stringify(key))
      .map((key, index) => `const _${index} = all[${key}]; export { _${index} as ${key} };`);
    await add(
      name,
      `import $ from 'runtime'; const all = $.exportsOf(${JSON.stringify(name)}); ${exported.join(' ')}`,
      [],
    );
  }
  const entry = await add('entry', entrySource, [['script', authored[0]?.file ?? '']]);
  await entry.instantiate(
    context,
    (request, referrer) => modules.get(importsOf.get(referrer)?.get(request) ?? request) ?? entry,
  );
  await entry.evaluate();
}

/** As a page script's name is escaped, so that one pattern reads both in a stack trace. */
function urlOf(file: string): string {
  return file.replace(/[\s"'%()]/g, (character) => `%${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
