// Schemas for parsed JSON or YAML. Zod's built-in ones would copy the value and drop the key __proto__.
import { z } from 'zod';
import { isObject, type Json, type JsonObject } from './json.ts';

export const anyJson = z.unknown() as z.ZodType<Json>;

export function anyObject(remedy: string): z.ZodType<JsonObject> {
  return z.unknown().refine(isObject, remedy).meta({ type: 'object' });
}

export const jsonObject = anyObject('must be an object');
