// Reads the JSON Schema of a workflow file. The forms are made from it, so a new field needs no change here.
import type { Json, JsonObject } from '../../../shared/client/index.ts';
import { isObject } from '../../format.ts';

export interface Schema {
  type?: string | string[];
  description?: string;
  const?: Json;
  enum?: string[];
  anyOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  'x-edge'?: string;
  'x-role'?: string;
}

/** Empty if a value of any type will do. */
export function typesOf({ type = [], anyOf = [] }: Schema): string[] {
  return [...new Set([type, ...anyOf.map(typesOf)].flat())].map((each) => (each === 'integer' ? 'number' : each));
}

/** The schema of each value of a map whose keys the user chooses. */
export function valuesOf({ additionalProperties }: Schema): Schema {
  return typeof additionalProperties === 'object' ? additionalProperties : {};
}

export function kindsIn(workflow: Schema): Map<string, Schema> {
  const kinds = valuesOf(workflow.properties?.nodes ?? {}).anyOf ?? [];
  return new Map(kinds.map((kind) => [kind.properties?.type?.const as string, kind]));
}

export function fieldOf(value: unknown, name: string): Json | undefined {
  return isObject(value as Json) && Object.hasOwn(value as object, name) ? (value as JsonObject)[name] : undefined;
}

export function kindOf(node: unknown): string {
  const type = fieldOf(node, 'type') ?? 'browser';
  return typeof type === 'string' ? type : JSON.stringify(type);
}

export function without<Value>(map: Record<string, Value> | undefined, name: string): Record<string, Value> {
  return Object.fromEntries(Object.entries(map ?? {}).filter(([key]) => key !== name));
}

const labels = new Map([
  ['onScriptFailure', 'If the script fails'],
  ['error', 'On error'],
]);

/** `extraHTTPHeaders` becomes "Extra HTTP headers". */
export function labelOf(name: string): string {
  const words = name
    .replace(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, ' ')
    .replace(/ [A-Z][a-z]/g, (start) => start.toLowerCase());
  return labels.get(name) ?? words.charAt(0).toUpperCase() + words.slice(1);
}

/** What one entry of a list or a map is called. */
export function nounOf(name: string): string {
  return name.endsWith('s') ? labelOf(name).toLowerCase().slice(0, -1) : 'key';
}
