// Validates with the JSON Schemas that users write for inputs, handoffs and results.
import { Ajv, type ErrorObject, type FuncKeywordDefinition, type Options, type ValidateFunction } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';
import { asError, ignore } from '../../core/errors.ts';
import { isObject, own, type Json, type JsonObject } from '../../core/json.ts';
import { cutText } from '../../core/text.ts';
import type { Path } from '../parse/document.ts';

type AjvCore = ReturnType<typeof formats.default>;

export interface Mismatch {
  path: Path;
  message: string;
  /** The message without the value, if it has one. */
  rule?: string;
  /** The pattern that the value lacks, and its schema's description. */
  pattern?: string;
  description?: string | undefined;
}

const options: Options = {
  allErrors: true,
  ownProperties: true,
  verbose: true,
  addUsedSchema: false,
  strictSchema: 'log',
  strictTypes: false,
  strictTuples: false,
  // Without this, floating-point error makes 19.99 fail multipleOf: 0.01.
  multipleOfPrecision: 6,
  keywords: ['x-source'],
};
const dialects = new Map<unknown, AjvCore>();
const compiled = new WeakMap<JsonObject, ValidateFunction>();

function dialectOf({ $schema }: JsonObject): AjvCore {
  const [year] = (typeof $schema === 'string' && /2019|2020/.exec($schema)) || [];
  const Dialect = year === '2020' ? Ajv2020 : year === '2019' ? Ajv2019 : Ajv;
  const ajv = dialects.get(Dialect) ?? withEqualityKeywords(formats.default(new Dialect(options)));
  dialects.set(Dialect, ajv);
  return ajv;
}

function withEqualityKeywords(ajv: AjvCore): AjvCore {
  for (const definition of equalityKeywords) ajv.removeKeyword(definition.keyword).addKeyword(definition);
  return ajv;
}

function compile(schema: JsonObject, warn: (message: string) => void): ValidateFunction {
  const ajv = dialectOf(schema);
  ajv.logger = { log: ignore, warn, error: ignore };
  try {
    // An `$async` schema would return a promise, which is truthy. Without an `$id`, Ajv cannot resolve `#`.
    const copy = { $id: 'schema', ...schema, $async: false as const };
    const validate = ajv.compile(copy);
    ajv.removeSchema(copy);
    compiled.set(schema, validate);
    return validate;
  } finally {
    ajv.logger = { log: ignore, warn: ignore, error: ignore };
  }
}

/** Returns the problems in the schema itself. */
export function checkSchema(schema: JsonObject): { errors: Mismatch[]; warnings: string[] } {
  const warnings = new Set<string>();
  try {
    const ajv = dialectOf(schema);
    if (ajv.validateSchema(schema) !== true) {
      const firstAtEachPath = Map.groupBy(ajv.errors ?? [], (error) => error.instancePath).values();
      return { errors: [...firstAtEachPath].flatMap((errors) => errors.slice(0, 1).map(describe)), warnings: [] };
    }
    compile(schema, (message) => warnings.add(message.replace('strict mode: ', '')));
    return { errors: [], warnings: [...warnings] };
  } catch (error) {
    return { errors: [{ path: [], message: `cannot be used: ${withRemedy(asError(error).message)}` }], warnings: [] };
  }
}

function withRemedy(message: string): string {
  if (message.startsWith('unknown format'))
    return `${message.replace('ignored in schema ', '')}. Leave it out, or use a pattern`;
  return message.startsWith('no schema with key')
    ? `${message}. Leave out $schema, or name 2019-09 or 2020-12`
    : message;
}

export function mismatches(schema: JsonObject, value: Json | undefined): Mismatch[] {
  const validate = compiled.get(schema) ?? compile(schema, ignore);
  return validate(value) ? [] : (validate.errors ?? []).slice(0, 50).map(describe);
}

export function describeMismatches(subject: string, found: Mismatch[]): string {
  return found.map(({ path, message }) => `${[subject, ...path].join('.')} ${message}`).join('; ');
}

function describe({
  instancePath,
  keyword,
  params,
  message = 'is not valid',
  data,
  schema,
  parentSchema,
}: ErrorObject): Mismatch {
  const path = instancePath
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
  const key = own(params, 'missingProperty') ?? own(params, 'additionalProperty') ?? own(params, 'unevaluatedProperty');
  if (typeof key === 'string') {
    return { path: [...path, key], message: keyword.endsWith('Properties') ? 'is not allowed' : 'is required' };
  }
  if (keyword === 'uniqueItems')
    return {
      path: [...path, String(indexOfFirstDuplicate(data as Json[]))],
      message: 'must not repeat an earlier item',
    };
  const rule =
    keyword === 'const'
      ? `must be ${JSON.stringify(schema)}`
      : keyword === 'enum'
        ? `must be one of ${(schema as Json[]).map((v) => JSON.stringify(v)).join(', ')}`
        : message;
  const ofPattern = keyword === 'pattern' && {
    pattern: String(schema),
    description: parentSchema?.description as string | undefined,
  };
  return { path, message: `${rule}, but is ${preview(data)}`, rule, ...ofPattern };
}

function preview(value: unknown): string {
  if (value === undefined) return 'missing';
  if (Array.isArray(value)) return 'a list';
  return isObject(value) ? 'an object' : cutText(JSON.stringify(value), 200);
}

// Ajv's own versions of these keywords mistake the keys constructor, toString and valueOf for methods.
const equalityKeywords: (FuncKeywordDefinition & { keyword: string })[] = [
  { keyword: 'const', before: 'not', errors: false, compile: (allowed: Json) => isOneOf([allowed]) },
  { keyword: 'enum', before: 'not', errors: false, schemaType: 'array', compile: isOneOf },
  {
    keyword: 'uniqueItems',
    type: 'array',
    schemaType: 'boolean',
    errors: false,
    validate: (mustBeUnique: boolean, items: Json[]) => !mustBeUnique || indexOfFirstDuplicate(items) === undefined,
  },
];

function indexOfFirstDuplicate(items: Json[]): number | undefined {
  const seen = new Set<string>();
  const index = items.findIndex((item, earlier) => seen.add(withSortedKeys(item)).size === earlier);
  return index === -1 ? undefined : index;
}

function isOneOf(allowed: Json[]): (value: Json) => boolean {
  const texts = new Set(allowed.map(withSortedKeys));
  return (value) => texts.has(withSortedKeys(value));
}

function withSortedKeys(value: Json): string {
  return JSON.stringify(value, (_key, inner: Json) =>
    isObject(inner) ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1))) : inner,
  );
}
