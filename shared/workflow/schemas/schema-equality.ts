// The keywords that compare values. Ajv's own take the keys constructor, toString and valueOf for methods.
import type { FuncKeywordDefinition } from 'ajv';
import { isObject, type Json } from '../../core/json.ts';

export const equalityKeywords: (FuncKeywordDefinition & { keyword: string })[] = [
  { keyword: 'const', before: 'not', errors: false, compile: (allowed: Json) => isAmong([allowed]) },
  { keyword: 'enum', before: 'not', errors: false, schemaType: 'array', compile: isAmong },
  {
    keyword: 'uniqueItems',
    type: 'array',
    schemaType: 'boolean',
    errors: false,
    validate: (isWanted: boolean, items: Json[]) => !isWanted || repeatedIn(items) === undefined,
  },
];

/** The index of the first item that equals an earlier one. */
export function repeatedIn(items: Json[]): number | undefined {
  const seen = new Set<string>();
  const index = items.findIndex((item, earlier) => seen.add(withSortedKeys(item)).size === earlier);
  return index === -1 ? undefined : index;
}

function isAmong(allowed: Json[]): (value: Json) => boolean {
  const texts = new Set(allowed.map(withSortedKeys));
  return (value) => texts.has(withSortedKeys(value));
}

function withSortedKeys(value: Json): string {
  return JSON.stringify(value, (_key, inner: Json) =>
    isObject(inner) ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1))) : inner,
  );
}
