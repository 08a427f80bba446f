import { isUrl } from './libraries.ts';

/** Throws if JSON would lose or change a part of `value`, and names that part. Dates and URLs are allowed. */
export function checkPlainData(value: unknown, path: string, parents: unknown[] = []): void {
  const fail = (what: string): never => {
    throw new TypeError(`${path} is ${what}, which JSON cannot hold. Pass plain data.`);
  };
  if (typeof value === 'number' && !Number.isFinite(value)) fail(String(value));
  if (['function', 'symbol', 'bigint'].includes(typeof value)) fail(`a ${typeof value}`);
  if (value instanceof Date && Number.isNaN(value.getTime())) fail('an invalid Date');
  if (typeof value !== 'object' || value === null || isUrl(value) || value instanceof Date) return;
  if (parents.includes(value)) fail('a circular reference');
  if (value instanceof Promise) fail('a Promise that was not awaited');
  const prototype = Object.getPrototypeOf(value) as { constructor?: { name: string } } | null;
  if (!Array.isArray(value) && prototype !== null && prototype !== Object.prototype) {
    fail(`a ${prototype.constructor?.name.replace(/^_+|\d+$/g, '') ?? 'class instance'}`);
  }
  parents.push(value);
  for (const [key, item] of Object.entries(value)) {
    checkPlainData(item, Array.isArray(value) ? `${path}[${key}]` : `${path}.${key}`, parents);
  }
  parents.pop();
}
