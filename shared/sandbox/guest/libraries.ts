// Loads libraries on first use. Most scripts need none, and compiling them would dominate an isolate's startup time.
import * as buffer from 'buffer';
import type { WrappedBundle } from '../bundle-wrapper.ts';
import type { Library } from '../messages.ts';
import { compileBundle, exportsOfBundle } from './bundles.ts';
import * as host from './host.ts';

export interface PdfOptions {
  password: string | undefined;
  partial: boolean;
}

interface Libraries extends Record<Library, object> {
  crypto: { web: { crypto: unknown; CryptoKey: unknown }; node: object };
  expect: { expect: unknown };
  inspect: typeof import('node:util');
  node: Record<string, unknown>;
  pdf: { readPages(bytes: Uint8Array, name: string, options: PdfOptions): Promise<string[]> };
  stream: typeof import('node:stream');
  url: Record<'URL' | 'URLSearchParams', new () => object>;
}

const loaded: Partial<Libraries> = {};
/** Before the job comes, the child adds the libraries that the script used last time, from its code cache. */
export const compiled = Object.create(null) as Partial<Record<Library, WrappedBundle>>;

/** A library must get the same Buffer class and the same host.ts as the script. It bundles all else. */
function sharedModule(request: string): unknown {
  return request === 'buffer' ? buffer : host;
}

export function library<Name extends Library>(name: Name): Libraries[Name] {
  const known = loaded[name];
  if (known) return known;
  // The library is empty while it loads, because a polyfill reads the global that it stands for, which would load it again.
  loaded[name] = {} as Libraries[Name];
  const source = host.utility({ op: 'load', name, isCompiled: name in compiled });
  return (loaded[name] = exportsOfBundle(
    compiled[name] ?? compileBundle(name, source),
    sharedModule,
  ) as Libraries[Name]);
}

/** Unlike `instanceof`, this loads nothing. */
export function isUrl(value: unknown): value is URL {
  return loaded.url !== undefined && value instanceof loaded.url.URL;
}

export function isSearchParams(value: unknown): value is URLSearchParams {
  return loaded.url !== undefined && value instanceof loaded.url.URLSearchParams;
}

/** Defines `names` on `target`. They are taken from `load()` when they are used, and can be overwritten. */
export function defineLazily<T extends object>(target: T, names: string[], load: () => object): T {
  for (const name of names) {
    const get = (): unknown => Reflect.get(load(), name);
    const set = (value: unknown): void => void Object.defineProperty(target, name, { value, writable: true });
    Object.defineProperty(target, name, { get, set, enumerable: true, configurable: true });
  }
  return target;
}

export function withUrlClasses<T extends object>(target: T): T {
  return defineLazily(target, ['URL', 'URLSearchParams'], () => library('url'));
}
