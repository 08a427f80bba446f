// Between a field's text and its value. Text is sent as typed where the server converts it, so 007 and long ids keep
// all their digits. The server converts nothing inside a list, so that is done here.
import type { Json, JsonObject } from '../../shared/client/index.ts';
import { isObject, textOf } from '../format.ts';

export function schemaOf(value: Json | undefined): JsonObject {
  return isObject(value) ? value : {};
}

export function propertiesOf(schema: Json | undefined): [string, JsonObject][] {
  return Object.entries(schemaOf(schemaOf(schema).properties)).map(([key, property]) => [key, schemaOf(property)]);
}

export function isRequired(schema: Json | undefined, key: string): boolean {
  const { required } = schemaOf(schema);
  return Array.isArray(required) && required.includes(key);
}

export function choicesOf({ enum: listed, type }: JsonObject): Json[] | undefined {
  return Array.isArray(listed) ? listed : type === 'boolean' ? [true, false] : undefined;
}

const isNested = ({ type, properties }: JsonObject): boolean => type === 'array' || type === 'object' || !!properties;

/** A list of plain values is typed a line each, and a list of flat objects in a table. Anything deeper is JSON. */
export function shapeOf(schema: JsonObject): 'plain' | 'lines' | 'table' | 'json' {
  if (schema.type !== 'array') return schema.type === 'object' ? 'json' : 'plain';
  if (!isNested(schemaOf(schema.items))) return 'lines';
  const columns = propertiesOf(schema.items);
  return columns.length > 0 && !columns.some(([, column]) => isNested(column)) ? 'table' : 'json';
}

export function valueOf(schema: JsonObject, text: string): Json {
  const shape = shapeOf(schema);
  if (shape === 'lines') return linesIn(text)?.map((line) => cellValue(schemaOf(schema.items), line)) ?? text;
  if (shape === 'table') return rowsIn(text)?.flatMap((row) => rowValue(schema, row) ?? []) ?? text;
  const chosen = choicesOf(schema)?.find((choice) => textOf(choice) === text);
  return chosen === undefined ? text : chosen;
}

/** The text from which `valueOf` gives this value again. */
export function textFor(schema: JsonObject, value: Json): string {
  const lines = shapeOf(schema) === 'lines' && Array.isArray(value) ? value.map(textOf).join('\n') : '';
  return lines && JSON.stringify(valueOf(schema, lines)) === JSON.stringify(value) ? lines : textOf(value);
}

/** Undefined if the text is meant as JSON. */
export function linesIn(text: string): string[] | undefined {
  if (/^\s*\[\s*(["'{[\]\d-]|true|false|null|$)/.test(text)) return undefined;
  return text.split('\n').flatMap((line) => line.trim() || []);
}

/** Undefined unless the text is empty or a JSON list of objects. */
export function rowsIn(text: string): JsonObject[] | undefined {
  try {
    const rows = parseJson(text.trim() || '[]');
    return Array.isArray(rows) && rows.every(isObject) ? rows : undefined;
  } catch {
    return undefined;
  }
}

/** A long id would lose its last digits as a number, so it stays text. */
export function parseJson(json: string): Json {
  const keepLongIntegers = (_key: string, value: unknown, { source = '' }: { source?: string } = {}): unknown =>
    /^-?\d{16,}$/.test(source) ? source : value;
  return JSON.parse(json, keepLongIntegers) as Json;
}

/** Undefined for a row with no cell filled in. */
function rowValue({ items }: JsonObject, row: JsonObject): JsonObject | undefined {
  const columns = new Map(propertiesOf(items));
  const cells = Object.entries(row).map(
    ([key, cell]) => [key, typeof cell === 'string' ? cellValue(columns.get(key) ?? {}, cell) : cell] as const,
  );
  return cells.length > 0 ? Object.fromEntries(cells) : undefined;
}

/** Text that is no plain number stays text, which the server then refuses by its row and column. */
function cellValue(schema: JsonObject, text: string): Json {
  const types = [schema.type].flat();
  const takesNumber = !types.includes('string') && (types.includes('number') || types.includes('integer'));
  const isNumber = /^-?(0|[1-9]\d*)(\.\d+)?$/.test(text.trim()) && text.replace(/\D/g, '').length <= 15;
  return takesNumber && isNumber ? Number(text) : valueOf(schema, text);
}

/** A value of the right form, to show what a field takes. */
export function exampleOf(schema: JsonObject): Json {
  const given =
    (Array.isArray(schema.examples) ? schema.examples[0] : undefined) ?? schema.default ?? choicesOf(schema)?.[0];
  if (given !== undefined) return given;
  if (schema.type === 'array') return [exampleOf(schemaOf(schema.items))];
  if (isNested(schema)) {
    const fields = propertiesOf(schema).map(([key, property]) => [key, exampleOf(property)] as const);
    return fields.length > 0 ? Object.fromEntries(fields) : { name: 'value' };
  }
  const byFormat = new Map<Json | undefined, Json>([
    ['date', '2026-01-31'],
    ['uri', 'https://example.com'],
    ['email', 'name@example.com'],
    ['integer', 1],
    ['number', 12.5],
  ]);
  return byFormat.get(schema.format) ?? byFormat.get(schema.type) ?? 'text';
}
