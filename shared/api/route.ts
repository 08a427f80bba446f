import type { z } from 'zod';
import type { AuditAction, Permission } from '../contract/access.ts';
import type { Links, Service } from '../runs/service.ts';
import type { Caller } from '../storage/api-keys.ts';
import type { Amend } from '../storage/audit-log.ts';

export interface Call<Query = unknown, Body = unknown> {
  service: Service;
  links: Links;
  caller: Caller;
  params: Record<string, string | undefined>;
  query: Query;
  body: Body;
  request: Request;
  /** Present while an audited call is handled. */
  amendAudit?: Amend;
}

/** A route's entry in the audit log. The key, and the run, workflow or profile in the path, are added to it. */
export interface Audit<Query = unknown, Body = unknown> {
  action: AuditAction;
  /** Says what is about to be done, with no secret. Undefined if this call needs no entry. */
  detail(call: Call<Query, Body>): string | undefined | Promise<string | undefined>;
}

/** A route's definition is used to serve it, to guard it, to validate its requests and to generate its OpenAPI entry. */
export type Route<Query = unknown, Body = unknown> = Definition<Query, Body> &
  ({ method: 'get' } | { method: 'post' | 'put' | 'patch' | 'delete'; audit: Audit<Query, Body> | false });

interface Definition<Query, Body> {
  id: string;
  /** The path under /v1, in OpenAPI syntax. `{path}` may contain slashes. */
  path: string;
  summary: string;
  needs: Permission;
  /**
   * The router applies a key's limits to a path under /runs/{id}, /workflows/{name} or /profiles/{profile}.
   * It refuses a limited key any other path, unless this says that the handler applies them.
   */
  appliesLimits?: true;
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
