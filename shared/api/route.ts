import type { z } from 'zod';
import type { Links, Service } from '../runs/service.ts';

export interface Call<Query = unknown, Body = unknown> {
  service: Service;
  links: Links;
  params: Record<string, string | undefined>;
  query: Query;
  body: Body;
  request: Request;
}

/** A route's definition is used to serve it, to validate its requests and to generate its OpenAPI entry. */
export interface Route<Query = unknown, Body = unknown> {
  id: string;
  method: 'get' | 'post' | 'patch' | 'delete';
  /** The path under /v1, in OpenAPI syntax. `{path}` may contain slashes. */
  path: string;
  summary: string;
  query?: z.ZodType<Query>;
  body?: z.ZodType<Body>;
  headers?: Record<string, string>;
  /** The response schemas by status code. Null means that the response has no body. */
  responses: Record<number, z.ZodType | null>;
  handle(call: Call<Query, Body>): Promise<Response>;
}

export function route<Query, Body>(definition: Route<Query, Body>): Route {
  return definition;
}
