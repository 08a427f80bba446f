// Finds the smallest changes that turn one value into another, so that the rest of its text can stay.
import { isDeepStrictEqual } from 'node:util';
import { diffArrays } from 'diff';
import { isObject, own, type Json, type JsonObject } from '../../core/json.ts';
import { lookUp, withValueAt } from '../expressions/data-paths.ts';

export type Change =
  | { kind: 'set' | 'insert'; path: string[]; value: Json }
  | { kind: 'remove'; path: string[] }
  | { kind: 'rename'; path: string[]; to: string };

/** The user chooses the keys of these maps, so a new key in the place of an old one is that key renamed. */
const mapsOfNames = ['props', 'set', 'tools', 'columns', 'properties'];

/** Each path holds once the changes before it are made. */
export function changesBetween(path: string[], old: Json | undefined, value: Json | undefined): Change[] {
  if (isDeepStrictEqual(old, value)) return [];
  if (value === undefined) return [{ kind: 'remove', path }];
  if (isObject(old) && isObject(value)) return changesInMap(path, old, value);
  if (Array.isArray(old) && Array.isArray(value)) return changesInList(path, old, value);
  return [{ kind: 'set', path, value }];
}

function changesInMap(path: string[], old: JsonObject, value: JsonObject): Change[] {
  const [oldKeys, keys] = [Object.keys(old), Object.keys(value)];
  const gone = new Set(oldKeys.filter((key) => !Object.hasOwn(value, key)));
  const formerKeys = new Map<string, string>();
  const pairUp = (isSame: (former: string, key: string) => boolean): void => {
    for (const key of keys.filter((each) => !Object.hasOwn(old, each) && !formerKeys.has(each))) {
      const former = gone.values().find((each) => isSame(each, key));
      if (former !== undefined && gone.delete(former)) formerKeys.set(key, former);
    }
  };
  pairUp((former, key) => isDeepStrictEqual(old[former], value[key]));
  if (mapsOfNames.includes(path.at(-1) ?? '')) pairUp((former, key) => oldKeys.indexOf(former) === keys.indexOf(key));
  // Removals come last, so that a map is never empty on the way.
  return [
    ...[...formerKeys].map(([to, former]): Change => ({ kind: 'rename', path: [...path, former], to })),
    ...keys.flatMap((key) => changesBetween([...path, key], own(old, formerKeys.get(key) ?? key), value[key])),
    ...[...gone].map((key): Change => ({ kind: 'remove', path: [...path, key] })),
  ];
}

function changesInList(path: string[], old: Json[], value: Json[]): Change[] {
  const changes: Change[] = [];
  let [index, gone] = [0, [] as Json[]];
  const here = (): string[] => [...path, String(index)];
  const removeGone = (): void => {
    changes.push(...gone.splice(0).map((): Change => ({ kind: 'remove', path: here() })));
  };
  for (const part of diffArrays(old, value, { comparator: isDeepStrictEqual })) {
    if (part.removed) gone = [...part.value];
    else if (part.added) {
      for (const item of part.value) {
        if (gone.length > 0) changes.push(...changesBetween(here(), gone.shift(), item));
        else changes.push({ kind: 'insert', path: here(), value: item });
        index++;
      }
    } else {
      removeGone();
      index += part.count;
    }
  }
  removeGone();
  return changes;
}

export function withChange(root: Json, change: Change): Json {
  if (change.kind === 'set') return withValueAt(root, change.path, change.value);
  const [path, key = ''] = [change.path.slice(0, -1), change.path.at(-1)];
  const parent = lookUp(root, path);
  if (own(parent, key) === undefined && change.kind !== 'insert') return root;
  if (Array.isArray(parent)) {
    const at = Number(key);
    return withValueAt(
      root,
      path,
      change.kind === 'insert' ? parent.toSpliced(at, 0, change.value) : parent.toSpliced(at, 1),
    );
  }
  const entries = Object.entries(parent as JsonObject).flatMap(([name, value]): [string, Json][] =>
    name !== key ? [[name, value]] : change.kind === 'rename' ? [[change.to, value]] : [],
  );
  return withValueAt(root, path, Object.fromEntries(entries));
}
