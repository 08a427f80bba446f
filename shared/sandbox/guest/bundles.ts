// Loads code that was bundled ahead of time. It is compiled only if a script uses it.
import { wrapBundle, type WrappedBundle } from '../bundle-wrapper.ts';

// This is an indirect eval, which sees only globals.
export const evaluate: (source: string) => unknown = eval;

export function compileBundle(name: string, source: string): WrappedBundle {
  return evaluate(`${wrapBundle(source)}\n//# sourceURL=/stepwright/${name}.js`) as WrappedBundle;
}

export function exportsOfBundle(bundle: WrappedBundle, require: (request: string) => unknown): unknown {
  const module = { exports: {} };
  bundle(module, module.exports, require);
  return module.exports;
}
