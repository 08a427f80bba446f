import type { z } from 'zod';
import { safeParse } from '../../core/safe-parse.ts';
import { isObject, own, type Json, type JsonObject } from '../../core/json.ts';
import { suggest } from '../../core/text.ts';
import type { Path, Reporter } from './document.ts';
import { asText } from '../expressions/templates.ts';
import { checkSchema } from '../schemas/user-schema.ts';

type Shape = Record<string, z.ZodType>;
export type MapValues<S extends Shape> = { [Key in keyof S]?: z.output<S[Key]> };

/** Parses each field separately and keeps the valid ones, so that one mistake does not hide another. */
export function readMap<S extends Shape>(document: Reporter, path: Path, value: Json, shape: S): MapValues<S> {
  if (!isObject(value)) {
    document.report(path, `${nameOf(path)} must be a map of fields (${Object.keys(shape).join(', ')}).`);
    return {};
  }
  for (const key of Object.keys(value).filter((key) => !Object.hasOwn(shape, key))) {
    document.report([...path, key], `Unknown field "${key}". ${suggest(key, Object.keys(shape))}`);
  }
  const entries = Object.entries(shape).map(([key, type]) => [
    key,
    readValue(document, [...path, key], own(value, key), type),
  ]);
  return Object.fromEntries(entries) as MapValues<S>;
}

export function readValue<T>(document: Reporter, path: Path, value: unknown, type: z.ZodType<T>): T | undefined {
  const parsed = safeParse(type, value, { error: messageFor, reportInput: true });
  for (const issue of parsed.error?.issues ?? []) {
    const at = [...path, ...(issue.path as Path)];
    const message = issue.input === undefined ? 'is required' : issue.message;
    document.report(at, `${nameOf(at)} ${message}${/[.?…]$/.test(message) ? '' : '.'}`);
  }
  return parsed.data;
}

/** Reports the problems in a user's JSON Schema. Returns the schema if it is valid. */
export function readSchema(document: Reporter, path: Path, schema?: JsonObject): JsonObject | undefined {
  if (!schema) return undefined;
  const { errors, warnings } = checkSchema(schema);
  for (const error of errors) {
    const at = [...path, ...error.path];
    document.report(at, `${nameOf(at)} ${error.message}.`);
  }
  for (const warning of warnings) document.report(path, `${nameOf(path)} has an ${warning}.`, 'warning');
  return errors.length === 0 ? schema : undefined;
}

export function readInputsSchema(document: Reporter, path: Path, schema?: JsonObject): JsonObject | undefined {
  const usable = readSchema(document, path, schema);
  if (!usable || usable.type === 'object' || (usable.type === undefined && usable.properties)) return usable;
  document.report(path, `${nameOf(path)} must describe an object: { type: object, properties: { <name>: … } }.`);
  return undefined;
}

function nameOf(path: Path): string {
  return path.length === 0 ? 'The workflow' : path.join('.');
}

const typeNames: Partial<Record<string, string>> = {
  string: 'text',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map',
  int: 'a whole number',
};

function messageFor(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'invalid_type':
      return `must be ${typeNames[issue.expected] ?? `a ${issue.expected}`}`;
    case 'invalid_value':
      return `cannot be ${JSON.stringify(issue.input)}. ${suggest(asText(issue.input as Json), issue.values.map(String))}`;
    case 'too_small':
      return issue.origin === 'number' ? `must be more than ${issue.minimum}` : 'must not be empty';
    case 'unrecognized_keys':
      return `has no field ${issue.keys.map((key) => `"${key}"`).join(' or ')}`;
    default:
      return undefined;
  }
}
