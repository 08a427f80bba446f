// Loads libraries on first use. Most scripts need none, and compiling them would dominate an isolate's startup time.
import * as buffer from 'buffer';
import type { Library } from '../messages.ts';
import { exportsOfBundle } from './bundles.ts';
import { utility } from './host.ts';

interface Libraries {
  clone: typeof import('@ungap/structured-clone');
  expect: { expect: unknown };
  inspect: typeof import('node:util');
  stream: typeof import('node:stream');
  url: Record<'URL' | 'URLSearchParams', new () => object>;
}

const loaded: Partial<Libraries> = {};

export function library<Name extends Library>(name: Name): Libraries[Name] {
  const known = loaded[name];
  if (known) return known;
  // The library is empty while it loads, because the URL polyfill reads the global `URL`, which would load it again.
  loaded[name] = {} as Libraries[Name];
  // A library requires only `buffer`, and must get the same Buffer class as the script.
  return (loaded[name] = exportsOfBundle(name, utility({ op: 'load', name }), () => buffer) as Libraries[Name]);
}

/** Unlike `instanceof`, this loads nothing. */
export function isUrl(value: unknown): value is URL {
  return loaded.url !== undefined && value instanceof loaded.url.URL;
}

export function isSearchParams(value: unknown): value is URLSearchParams {
  return loaded.url !== undefined && value instanceof loaded.url.URLSearchParams;
}

/** Defines URL and URLSearchParams on `target`. They load on first use, and can be overwritten. */
export function withUrlClasses<T extends object>(target: T): T {
  for (const name of ['URL', 'URLSearchParams'] as const) {
    const set = (value: unknown): void => void Object.defineProperty(target, name, { value, writable: true });
    Object.defineProperty(target, name, { get: () => library('url')[name], set, enumerable: true, configurable: true });
  }
  return target;
}
