// Reads and writes paths such as `claims[0].id`. A path follows only own keys, so it never reaches a prototype.
import { LimitError } from '../../core/errors.ts';
import { isObject, own, type Json } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';

export function parsePath(path: string): string[] {
  return path.replace(/\[(\d+)\]/g, '.$1').split('.');
}

export function lookUp(root: Json, keys: string[]): Json | undefined {
  return keys.reduce<Json | undefined>((value, key) => own(value, key), root);
}

/** Returns a copy of `root` with `value` at the path. A value on the way that cannot hold its key becomes an object. */
export function withValueAt(root: Json | undefined, [key, ...rest]: string[], value: Json): Json {
  if (key === undefined) return value;
  if (rest.length >= limits.valueDepth)
    throw new LimitError(`A path has more than ${limits.valueDepth} keys, which is the limit. Use a shorter one.`);
  const child = withValueAt(own(root, key), rest, value);
  if (Array.isArray(root) && /^(0|[1-9]\d*)$/.test(key) && Number(key) <= root.length)
    return root.toSpliced(Number(key), 1, child);
  return { ...(isObject(root) && root), [key]: child };
}
