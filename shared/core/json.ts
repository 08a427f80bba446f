export type Json = null | boolean | number | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Reads only own properties, so that a key such as `constructor` returns undefined. */
export function own(value: unknown, key: string | number): Json | undefined {
  if (typeof value !== 'object' || value === null || !Object.hasOwn(value, key)) return undefined;
  return (value as JsonObject)[key];
}

export function jsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

export function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((item) => isDeeperThan(levels - 1, item));
}

/** A copy of `value` with every string changed, keys included. */
export function mapText<T>(value: T, change: (text: string) => string): T {
  if (typeof value === 'string') return change(value) as T;
  if (Array.isArray(value)) return value.map((item: unknown) => mapText(item, change)) as T;
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [change(key), mapText(item, change)])) as T;
}

export type Scalar = null | boolean | number | string;

/** Returns every scalar inside `value`, keyed by its path as JSON. */
export function leavesOf(value: Json, path: string[] = []): Map<string, Scalar> {
  if (typeof value !== 'object' || value === null) return new Map([[JSON.stringify(path), value]]);
  return new Map(Object.entries(value).flatMap(([key, item]) => [...leavesOf(item, [...path, key])]));
}
