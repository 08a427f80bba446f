/** Converts an argument to a string. It accepts a number, as an object's key does. */
export function toText(value: unknown, what: string): string {
  if (typeof value === 'string' || typeof value === 'number') return String(value);
  throw new TypeError(`${what} must be text, but is ${describeType(value)}.`);
}

export function describeType(value: unknown): string {
  if (value === null || value === undefined || typeof value === 'number') return String(value);
  return Array.isArray(value) ? 'an array' : typeof value === 'object' ? 'an object' : `a ${typeof value}`;
}
