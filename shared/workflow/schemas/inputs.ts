import { isObject, own, type JsonObject } from '../../core/json.ts';
import { coerce, propertiesOf } from './coerce.ts';

/** Converts the values to their declared types, and adds the defaults of missing ones. */
export function applySchema(schema: JsonObject | undefined, values: JsonObject): JsonObject {
  const properties = propertiesOf(schema);
  const defaults = Object.entries(properties).flatMap(([name, property]) => {
    const fallback = own(property, 'default');
    return fallback === undefined || Object.hasOwn(values, name) ? [] : [[name, fallback] as const];
  });
  return Object.fromEntries(
    [...Object.entries(values), ...defaults].map(([name, given]) => {
      const property = own(properties, name);
      const value = coerce(given, property);
      return [name, isObject(value) && isObject(property) ? applySchema(property, value) : value];
    }),
  );
}
