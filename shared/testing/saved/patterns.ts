// An expected text may hold `<any>`, for a part that is new in every run.
import { isObject, own, type Json } from '../../core/json.ts';

export const any = '<any>';

export function matches(expected: Json | undefined, actual: Json | undefined): boolean {
  if (typeof expected !== 'string' || !expected.includes(any) || actual === undefined) return expected === actual;
  const text = typeof actual === 'string' ? actual : JSON.stringify(actual);
  const [first = '', ...rest] = expected.split(any);
  const last = rest.pop() ?? '';
  let at = first.length;
  for (const part of rest) {
    const found = text.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return text.startsWith(first) && text.endsWith(last) && at <= text.length - last.length;
}

export interface Mismatch {
  path: string;
  expected: Json | undefined;
  actual: Json | undefined;
}

export function mismatchesOf(expected: Json | undefined, actual: Json | undefined, path = ''): Mismatch[] {
  if (!haveSameKind(expected, actual)) return matches(expected, actual) ? [] : [{ path, expected, actual }];
  const keys = new Set([expected, actual].flatMap((value) => Object.keys(value ?? {})));
  return [...keys].flatMap((key) => {
    const inner = Array.isArray(expected) ? `${path}[${key}]` : [path, key].filter(Boolean).join('.');
    return mismatchesOf(own(expected, key), own(actual, key), inner);
  });
}

/** A copy of `value`, in which each part that `other` also has is what `choose` makes of the two. */
export function combine<T extends Json>(
  value: T,
  other: Json | undefined,
  choose: (own: Json, other: Json) => Json,
): T {
  if (other === undefined) return value;
  if (!haveSameKind(value, other)) return choose(value, other) as T;
  if (Array.isArray(value)) return value.map((item, index) => combine(item, own(other, index), choose)) as T;
  const members = Object.entries(value as Record<string, Json>);
  return Object.fromEntries(members.map(([key, item]) => [key, combine(item, own(other, key), choose)])) as T;
}

function haveSameKind(a: unknown, b: unknown): boolean {
  return (isObject(a) && isObject(b)) || (Array.isArray(a) && Array.isArray(b));
}

/** Pairs those that match first, and then those of the rest that are nearest. Infinity means never. */
export function pairUp<T>(expected: T[], actual: T[], distance: (expected: T, actual: T) => number): Map<T, T> {
  const [pairs, left] = [new Map<T, T>(), new Set(actual)];
  const pair = (one: T, other: T | undefined): void => {
    if (other && left.delete(other)) pairs.set(one, other);
  };
  for (const one of expected)
    pair(
      one,
      left.values().find((other) => distance(one, other) === 0),
    );
  for (const one of expected) if (!pairs.has(one)) pair(one, nearest([...left], (other) => distance(one, other))[0]);
  return pairs;
}

export function nearest<T>(candidates: T[], distance: (candidate: T) => number): T[] {
  const distances = candidates.map(distance);
  const least = distances.reduce((a, b) => Math.min(a, b), Infinity);
  return least === Infinity ? [] : candidates.filter((_candidate, index) => distances[index] === least);
}
