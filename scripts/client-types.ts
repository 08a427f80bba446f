// Writes the client's types from the contract's schemas, so that its users need neither zod nor the engine's types.
import ts from 'typescript';
import type { z } from 'zod';
import { createAuxiliaryTypeStore, printNode, zodToTs } from 'zod-to-ts';
import * as schemas from '../shared/client/api-types.ts';
import { anyJson, jsonObject } from '../shared/core/json-format.ts';

export function apiDeclarations(): string {
  // A schema that has been given a description is a copy, with the same definition.
  const named = Object.entries({ ...schemas, Json: anyJson, JsonObject: jsonObject });
  const names = new Map<z.core.$ZodTypeDef, string>(named.map(([name, schema]) => [schema.def, name]));
  const declarations = Object.entries(schemas).map(([name, declared]) => {
    const { node } = zodToTs(declared, {
      auxiliaryTypeStore: createAuxiliaryTypeStore(),
      overrideFunction(schema) {
        const other = schema === declared ? undefined : names.get(schema._zod.def);
        return other === undefined ? undefined : ts.factory.createTypeReferenceNode(other);
      },
    });
    const type = printNode(node)
      // zod-to-ts marks a strict object with an index signature of `never`, which no value with a field could satisfy.
      .replace(/^ *\[x: string\]: never;\n/gm, '')
      // JSON has no undefined, and users with `exactOptionalPropertyTypes` would have to handle it.
      .replace(/(?<!\]: Json) \| undefined;/g, ';');
    return ts.isTypeLiteralNode(node) ? `export interface ${name} ${type}` : `export type ${name} = ${type};`;
  });
  return [`import type { Json, JsonObject } from './types.js';`, ...declarations, ''].join('\n');
}
