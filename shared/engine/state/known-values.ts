// A flow's values never change, so what one step has found out about a value holds for the steps after it.
import { isDeepStrictEqual } from 'node:util';
import { isDeeperThan, jsonBytes, type Json, type JsonObject } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import type { Secrets } from '../../credentials/secrets.ts';
import { inlineBytes } from '../../storage/values.ts';

/** Each large value costs a pointer in the flow's item, which must stay small. */
const mostLargeValues = 32;

interface Facts {
  /** The ids under which the value has been stored. Some may have been discarded since. */
  ids?: Set<string | undefined>;
  bytes?: number;
  isTooDeep?: boolean;
  /** The revision of the secrets at which the value held none of them. */
  cleanAt?: symbol;
}

export class KnownValues {
  /** A WeakMap would not do, because a large value can be a string. */
  readonly #facts = new Map<Json, Facts>();

  /** A copy that has forgotten all other values. */
  keeping(values: Iterable<Json> = this.#facts.keys()): KnownValues {
    const kept = new KnownValues();
    for (const value of values) if (mayBeLarge(value)) kept.#facts.set(value, this.#of(value));
    return kept;
  }

  idsOf(value: Json): Set<string | undefined> {
    return (this.#of(value).ids ??= new Set());
  }

  storedAs(id: string | undefined): Json | undefined {
    return this.#facts.entries().find(([, { ids }]) => ids?.has(id))?.[0];
  }

  /** The size of the object's JSON. */
  bytesOfAll(object: JsonObject): number {
    const sizes = Object.entries(object).map(([name, value]) => jsonBytes(name) + this.#bytesOf(value) + ':,'.length);
    return sizes.reduce((sum, bytes) => sum + bytes, sizes.length === 0 ? '{}'.length : '{'.length);
  }

  /** A loop can nest a value in itself, one level deeper in each pass. */
  isTooDeep(value: Json): boolean {
    return (this.#of(value).isTooDeep ??= isDeeperThan(2 * limits.valueDepth - 1, value));
  }

  /** Returns the value itself if it holds no secret, so that what is known about it still applies. */
  masked(value: Json, secrets: Secrets): Json {
    const facts = this.#of(value);
    if (facts.cleanAt === secrets.revision) return value;
    const masked = secrets.mask(value);
    if (!isDeepStrictEqual(masked, value)) return masked;
    facts.cleanAt = secrets.revision;
    return value;
  }

  /** The entries that are worth storing, and sending to a script, apart from the others. */
  largeAmong<E extends { value: Json }>(entries: E[]): Set<E> {
    const large = entries.filter(({ value }) => this.#bytesOf(value) > inlineBytes);
    return new Set(large.sort((a, b) => this.#bytesOf(b.value) - this.#bytesOf(a.value)).slice(0, mostLargeValues));
  }

  #of(value: Json): Facts {
    const facts = this.#facts.get(value) ?? {};
    if (mayBeLarge(value)) this.#facts.set(value, facts);
    return facts;
  }

  #bytesOf(value: Json): number {
    return (this.#of(value).bytes ??= jsonBytes(value));
  }
}

/** JSON takes up to six bytes for a character. */
function mayBeLarge(value: Json): boolean {
  return typeof value === 'string' ? 6 * value.length + 2 > inlineBytes : typeof value === 'object' && value !== null;
}
