// Compiles our own code for an isolate. V8 trusts its code cache, so that never leaves this process, and is never read from outside it.
import { readdirSync, readFileSync } from 'node:fs';
import type ivm from 'isolated-vm';
import { wrapBundle } from '../bundle-wrapper.ts';
import type { Library, ScriptKind } from '../messages.ts';

const known = new Map<string, { source: string; cachedData?: ivm.ExternalCopy<ArrayBuffer> | undefined }>();

/** The script chooses the name, so it is looked up and never used as a path. */
export function readShipped(folder: 'libraries' | 'cmaps', name: string): Buffer {
  const file = readdirSync(new URL(folder, import.meta.url)).find((other) => other === name);
  if (!file) throw new Error(`The sandbox has no file ${name}.`);
  return readFileSync(new URL(`${folder}/${file}`, import.meta.url));
}

export function compileGuest(isolate: ivm.Isolate, kind: ScriptKind): Promise<ivm.Script> {
  return compile(isolate, kind, 'guest', () => readFileSync(new URL(`${kind}-guest.js`, import.meta.url), 'utf8'));
}

/** Running it only hands the library to the guest, which evaluates it if the script uses it. */
export function compileLibrary(isolate: ivm.Isolate, name: Library): Promise<ivm.Script> {
  const read = (): string =>
    `__compiled[${JSON.stringify(name)}] = ${wrapBundle(readShipped('libraries', `${name}.js`).toString())}`;
  return compile(isolate, `library ${name}`, name, read);
}

async function compile(isolate: ivm.Isolate, key: string, name: string, read: () => string): Promise<ivm.Script> {
  const code = known.get(key) ?? { source: read() };
  known.set(key, code);
  const script = await isolate.compileScript(code.source, {
    filename: `/stepwright/${name}.js`,
    ...(code.cachedData ? { cachedData: code.cachedData } : { produceCachedData: true }),
  });
  code.cachedData ??= (script as ivm.CachedDataResult).cachedData;
  return script;
}
