import { STATUS_CODES } from 'node:http';
import { z } from 'zod';
import { Problem } from '../contract/api.ts';
import type { Route } from './route.ts';

export function openApiDocument(routes: Route[]): object {
  const paths = [...Map.groupBy(routes, ({ path }) => `/v1${path}`)].map(
    ([path, methods]) =>
      [path, Object.fromEntries(methods.map((route) => [route.method, operationOf(route)]))] as const,
  );
  const content = { 'application/problem+json': { schema: schemaOf(Problem, 'output') } };
  return {
    openapi: '3.1.0',
    info: { title: 'Stepwright', version: '1' },
    security: [{ key: [] }],
    paths: Object.fromEntries(paths),
    components: {
      securitySchemes: { key: { type: 'http', scheme: 'bearer' } },
      responses: { Problem: { description: 'An RFC 9457 problem.', content } },
    },
  };
}

function operationOf({ id, path, summary, needs, query, body, headers = {}, responses }: Route): object {
  const text = { type: 'string' };
  const json = (format: z.ZodType, io: 'input' | 'output'): object => ({
    content: { 'application/json': { schema: schemaOf(format, io) } },
  });
  const described = Object.entries(responses).map(
    ([status, format]) =>
      [status, { description: STATUS_CODES[status], ...(format && json(format, 'output')) }] as const,
  );
  return {
    operationId: id,
    summary,
    'x-needs': needs,
    parameters: [
      ...[...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({ name, in: 'path', required: true, schema: text })),
      ...Object.entries((query && schemaOf(query, 'input').properties) ?? {}).map(([name, schema]) => ({
        name,
        in: 'query',
        schema,
      })),
      ...Object.entries(headers).map(([name, description]) => ({ name, in: 'header', description, schema: text })),
    ],
    requestBody: body && json(body, 'input'),
    responses: { ...Object.fromEntries(described), default: { $ref: '#/components/responses/Problem' } },
  };
}

function schemaOf(format: z.ZodType, io: 'input' | 'output'): z.core.JSONSchema.BaseSchema {
  // Zod would forbid other fields in a response, and a later release may add some.
  const { $schema: _dialect, ...schema } = z.toJSONSchema(format, {
    io,
    override({ jsonSchema, zodSchema }) {
      const { def } = zodSchema._zod;
      if (def.type === 'object' && !def.catchall) delete jsonSchema.additionalProperties;
    },
  });
  return schema;
}
