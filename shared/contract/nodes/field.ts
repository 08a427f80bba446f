// How a field of a workflow file is declared. The parser, the editor's JSON Schema and the types all follow from this.
import type { z } from 'zod';

/** A `branch` edge starts a new flow. The node's own flow follows every other kind. */
export type EdgeKind =
  | 'transition'
  | 'selector'
  | 'next'
  | 'else'
  | 'body'
  | 'flow'
  | 'branch'
  | 'setup'
  | 'check'
  | 'tool'
  | 'summary'
  | 'error';

/** What a field's value means, which decides what the parser checks beyond its format. */
export type Role = 'template' | 'assignments' | 'condition' | 'waitTime' | 'encoding' | 'jsonSchema' | 'flowScript';

interface FieldOptions {
  role?: Role;
  /** The value is one or more node keys, and each is an edge of this kind. */
  edge?: EdgeKind;
  /** The field's name in the file, if that differs from its property name. */
  writtenAs?: string;
}

export interface Field<Value = unknown> extends FieldOptions {
  format: z.ZodType;
  /** Returns the default, given the node's key or the workflow's name. */
  defaultFor?: (owner: string) => Value;
}

export type Fields = Record<string, Field>;

/** The object that the parser makes from these fields, with their defaults applied. */
export type ValuesOf<Declared> = {
  [Name in keyof Declared]: Declared[Name] extends Field<infer Value> ? Value : never;
};

export function required<Value>(format: z.ZodType<Value>, options?: FieldOptions): Field<Value> {
  return { format, ...options };
}

export function optional<Value>(format: z.ZodType<Value>, options?: FieldOptions): Field<Value | undefined> {
  return { format: format.optional(), ...options };
}

/** Zod's own `default` would be lost when the written value is invalid, and would show milliseconds in editors. */
export function withDefault<Value>(
  format: z.ZodType<Value>,
  value: NoInfer<Value>,
  options?: FieldOptions,
): Field<Value> {
  return { ...optional(format, options), defaultFor: () => value };
}

/** The default is the node's key or, for a field of the workflow itself, the workflow's name. */
export function defaultsToKey(format: z.ZodType<string>): Field<string> {
  return { ...optional(format), defaultFor: (owner) => owner };
}

/** Returns each field's format, by its name in the file. */
export function formatsOf(fields: Fields): Record<string, z.ZodType> {
  return Object.fromEntries(Object.entries(fields).map(([name, { writtenAs = name, format }]) => [writtenAs, format]));
}
