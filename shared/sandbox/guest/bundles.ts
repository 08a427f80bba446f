// Loads code that was bundled ahead of time. It is compiled only if a script uses it.

// This is an indirect eval, which sees only globals.
export const evaluate: (source: string) => unknown = eval;

export function exportsOfBundle(name: string, source: string, require: (request: string) => unknown): unknown {
  const module = { exports: {} };
  const wrapper = evaluate(`(function (module, exports, require) {${source}\n})\n//# sourceURL=/stepwright/${name}.js`);
  (wrapper as (...args: unknown[]) => void)(module, module.exports, require);
  return module.exports;
}
