// A workflow can give an input any name, and Anthropic refuses a tool whose parameter is not plainly named.
import { isObject, type JsonObject } from '../core/json.ts';
import { propertiesOf, requiredOf } from '../workflow/schemas/coerce.ts';

const plainName = /^[\w.-]{1,64}$/;

/** `schema` with an alias for each other name, which becomes its title. */
export function withPlainNames(schema: JsonObject): JsonObject {
  const aliases = aliasesIn(schema);
  if (aliases.size === 0) return schema;
  const properties = Object.entries(propertiesOf(schema)).map(([name, property]) => {
    const alias = aliases.get(name);
    return alias ? [alias, { ...(isObject(property) && property), title: name }] : [name, property];
  });
  return {
    ...schema,
    properties: Object.fromEntries(properties) as JsonObject,
    required: requiredOf(schema).map((name) => (typeof name === 'string' && aliases.get(name)) || name),
  };
}

/** A call's input, under the names that `schema` has. */
export function withTrueNames(schema: JsonObject, input: unknown): unknown {
  if (!isObject(input)) return input;
  const names = new Map([...aliasesIn(schema)].map(([name, alias]) => [alias, name]));
  return Object.fromEntries(Object.entries(input).map(([key, value]) => [names.get(key) ?? key, value]));
}

function aliasesIn(schema: JsonObject): Map<string, string> {
  const names = Object.keys(propertiesOf(schema));
  const aliases = new Map<string, string>();
  for (const [index, name] of names.entries()) {
    if (plainName.test(name)) continue;
    let alias = `input_${index + 1}`;
    while (names.includes(alias)) alias += '_';
    aliases.set(name, alias);
  }
  return aliases;
}
