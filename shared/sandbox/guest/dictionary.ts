// The global `dictionary`. Its large values stay with the host until the script touches them.
import type { JobBase } from '../messages.ts';
import { call } from './host.ts';
import { checkPlainData } from './plain-data.ts';

/** Returns a function that gives the dictionary as the script has left it. */
export function openDictionary({ dictionary, withheld }: JobBase): () => { dictionary: unknown; untouched: string[] } {
  const untouched = new Set<unknown>(withheld);
  // Getters would show in a log of the dictionary, and would not obey Object.freeze.
  const traps = Object.create(null) as Record<string, unknown>;
  for (const name of ['get', 'getOwnPropertyDescriptor', 'defineProperty', 'deleteProperty'] as const) {
    const usual = Reflect[name] as (...args: unknown[]) => unknown;
    traps[name] = (target: object, key: string, ...rest: unknown[]): unknown => {
      if (untouched.has(key)) dictionary[key] = call({ op: 'dictionary.load', key });
      untouched.delete(key);
      return usual(target, key, ...rest);
    };
  }
  const given = withheld.length > 0 ? new Proxy(dictionary, traps) : dictionary;
  Object.assign(globalThis, { dictionary: given });

  return () => {
    const left: unknown = Reflect.get(globalThis, 'dictionary');
    if (left !== given || given === dictionary) {
      checkPlainData(left, 'dictionary');
      return { dictionary: left, untouched: [] };
    }
    checkPlainData(dictionary, 'dictionary', [given]);
    return { dictionary, untouched: withheld.filter((key) => untouched.has(key)) };
  };
}
