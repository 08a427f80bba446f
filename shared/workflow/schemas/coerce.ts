import { isDeeperThan, isObject, own, type Json, type JsonObject } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';

export function typesOf(schema: Json | undefined): string[] {
  const choices = own(schema, 'anyOf') ?? own(schema, 'oneOf');
  if (Array.isArray(choices)) return choices.flatMap(typesOf);
  const [listed, type] = [own(schema, 'enum'), own(schema, 'type')];
  if (type === undefined && Array.isArray(listed)) return listed.map(typeOf);
  return [type].flat().filter((name) => typeof name === 'string');
}

export function propertiesOf(schema: JsonObject | undefined): JsonObject {
  return isObject(schema?.properties) ? schema.properties : {};
}

export function requiredOf(schema: JsonObject | undefined): Json[] {
  return Array.isArray(schema?.required) ? schema.required : [];
}

/** Parses a number. Returns undefined if that would lose leading zeros, a plus sign or digits. */
export function readNumber(text: string): number | undefined {
  if (!/^-?((0|[1-9]\d*)(\.\d+)?|\.\d+)(e[+-]?\d+)?$/i.test(text)) return undefined;
  const number = Number(text);
  return Number.isFinite(number) && digitsOf(String(number)) === digitsOf(text) ? number : undefined;
}

function digitsOf(numeral: string): string {
  return /[1-9](\d*[1-9])?/.exec(numeral.replace(/e.*|\D/gi, ''))?.[0] ?? '';
}

function typeOf(value: Json): string {
  if (value === null) return 'null';
  return Array.isArray(value) ? 'array' : typeof value;
}

/** Converts a value to its declared type if nothing is lost. Any other value is left for validation to reject. */
export function coerce(value: Json, schema: Json | undefined): Json {
  const types = typesOf(schema);
  const accepts = (type: string): boolean => types.includes(type) || (type === 'number' && types.includes('integer'));
  if (value === null || types.length === 0 || accepts(typeOf(value))) return value;
  if (typeof value !== 'string') return accepts('string') ? JSON.stringify(value) : value;
  const read = readNumber(value) ?? readJson(value);
  return read !== undefined && accepts(typeOf(read)) && !isDeeperThan(limits.valueDepth, read) ? read : value;
}

/** A reviver for JSON.parse that keeps a number as text if parsing it would lose digits. */
export function keepLongNumbersAsText(
  _key: string,
  value: unknown,
  { source = '' }: { source?: string } = {},
): unknown {
  return typeof value === 'number' && readNumber(source) === undefined ? source : value;
}

export function readJson(text: string): Json | undefined {
  try {
    return JSON.parse(text, keepLongNumbersAsText) as Json;
  } catch {
    return undefined;
  }
}
