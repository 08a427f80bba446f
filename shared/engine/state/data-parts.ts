// Stores the large values of the variables and the dictionary apart, so that a commit writes only those that it changes.
import { own, type Json, type JsonObject } from '../../core/json.ts';
import { storedPartsOf, type Entry, type FlowValues, type InParts, type Part } from '../../storage/flow-items.ts';
import { idOf, type Values } from '../../storage/values.ts';
import type { KnownValues } from './known-values.ts';

export interface PartsOf {
  values: Pick<Values, 'read' | 'write'>;
  known: KnownValues;
  /** The run's inputs are stored already, so a part that is one of them needs only its name. */
  inputs: JsonObject;
}

/** Undefined if no value is large. Only the parts of `replaced` are used again, since any other may have been discarded. */
export async function writeParts<E extends Entry>(
  { values, known, inputs }: PartsOf,
  entries: E[],
  replaced: FlowValues['outputs' | 'dictionary'],
  options?: { inRecords: boolean },
): Promise<InParts<E> | undefined> {
  const large = known.largeAmong(entries);
  if (large.size === 0) return undefined;
  const kept = storedPartsOf(replaced);
  const partOf = async (entry: E): Promise<Part> => {
    const [at, ids] = [entries.indexOf(entry), known.idsOf(entry.value)];
    if (entry.value === own(inputs, entry.name)) return { at };
    const stored = kept.find((part) => ids.has(idOf(part))) ?? (await values.write(entry.value, options));
    ids.add(idOf(stored));
    return { at, stored };
  };
  const others = entries.map((entry) => (large.has(entry) ? { ...entry, value: null } : entry));
  const [rest, parts] = await Promise.all([values.write(others, options), Promise.all([...large].map(partOf))]);
  return { rest, parts };
}

/** Reads only the parts that are not known. */
export async function readParts<E extends Entry>(
  { values, known, inputs }: PartsOf,
  { rest, parts }: InParts<E>,
): Promise<E[]> {
  const valueOf = async ({ at, stored }: Part): Promise<[number, Json | undefined]> => {
    if (!stored) return [at, undefined];
    const value = known.storedAs(idOf(stored)) ?? (await values.read(stored));
    known.idsOf(value).add(idOf(stored));
    return [at, value];
  };
  const [entries, found] = await Promise.all([values.read(rest), Promise.all(parts.map(valueOf))]);
  const large = new Map(found);
  return entries.map((entry, at) =>
    large.has(at) ? { ...entry, value: large.get(at) ?? own(inputs, entry.name) ?? null } : entry,
  );
}
