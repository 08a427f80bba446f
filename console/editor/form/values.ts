// What a form holds, and how that becomes edits.
import type { Json, JsonObject, SourceEdit } from '../../../shared/client/index.ts';
import { fieldOf } from './schema.ts';

/** Stands for something typed that is no value yet, such as half of a JSON object. It is kept, and cannot be saved. */
export class Unfinished<Typed = unknown> {
  readonly typed: Typed;
  readonly reason: string;

  constructor(typed: Typed, reason: string) {
    this.typed = typed;
    this.reason = reason;
  }
}

export type Value = Json | Unfinished | Value[] | ValueMap | undefined;
export interface ValueMap {
  [name: string]: Value;
}

export function isMap(value: Value): value is ValueMap {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Unfinished);
}

export function unfinishedIn(value: Value): Unfinished | undefined {
  if (value instanceof Unfinished) return value;
  return typeof value === 'object' && value !== null ? Object.values(value).map(unfinishedIn).find(Boolean) : undefined;
}

export function isSame(a: Value, b: Value): boolean {
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, at) => isSame(item, b[at]));
  return isMap(a) && isMap(b) ? changedFields(a, b).length === 0 : a === b;
}

export function changedFields(a: Value, b: Value): string[] {
  const names = Object.keys({ ...(isMap(b) && b), ...(isMap(a) && a) });
  return names.filter((name) => !isSame(fieldOf(a, name), fieldOf(b, name)));
}

/** Returns `theirs` with the changes that lead from `base` to `mine`. Where both changed one thing, mine wins. */
export function merged(base: Value, mine: Value, theirs: Value): Value {
  if (isSame(base, mine)) return theirs;
  if (isSame(base, theirs)) return mine;
  if (Array.isArray(mine) && Array.isArray(theirs)) return mergedList(Array.isArray(base) ? base : [], mine, theirs);
  // Removing a map's last entry removes the map, but not what someone else has put in it.
  if (!isMap(theirs) || !(isMap(mine) || (mine === undefined && isMap(base)))) return mine;
  const entries = Object.keys({ ...mine, ...theirs })
    .map((name): [string, Value] => [name, merged(fieldOf(base, name), fieldOf(mine, name), fieldOf(theirs, name))])
    .filter(([, value]) => value !== undefined);
  return entries.length === 0 && mine === undefined ? undefined : Object.fromEntries(entries);
}

function mergedList(base: Value[], mine: Value[], theirs: Value[]): Value[] {
  const [inMine, inTheirs] = [placesIn(base, mine), placesIn(base, theirs)];
  const kept = mine.flatMap((item, at) => {
    const origin = inMine.indexOf(at);
    if (origin < 0) return [item];
    const theirPlace = inTheirs[origin] ?? -1;
    if (theirPlace >= 0) return [merged(base[origin], item, theirs[theirPlace])];
    return isSame(item, base[origin]) ? [] : [item];
  });
  for (const [at, item] of theirs.entries()) if (!inTheirs.includes(at)) kept.splice(at, 0, item);
  return kept;
}

/** Where each item of `base` is in `list`, or -1. An item that is gone was edited if a new one stands in its place. */
function placesIn(base: Value[], list: Value[]): number[] {
  const places: number[] = [];
  for (const item of base) places.push(list.findIndex((each, at) => !places.includes(at) && isSame(each, item)));
  for (const index of places.keys()) {
    const next = index === 0 ? 0 : (places[index - 1] ?? -1) + 1;
    if (places[index] === -1 && next < list.length && !places.includes(next)) places[index] = next;
  }
  return places;
}

/** One edit for each field that differs. Removals come last, so that the map is never empty on the way. */
export function fieldEdits(path: string[], saved: Value, value: JsonObject): SourceEdit[] {
  if (!isMap(saved)) return [{ op: 'set', path, value }];
  return changedFields(saved, value).map((name) => {
    const field = fieldOf(value, name);
    return field === undefined
      ? { op: 'remove', path: [...path, name] }
      : { op: 'set', path: [...path, name], value: field };
  });
}
