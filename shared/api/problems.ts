// Converts errors to RFC 9457 problem responses.
import { STATUS_CODES } from 'node:http';
import type { z } from 'zod';
import type { Problem } from '../contract/api.ts';
import { ConflictError, ForbiddenError, InputError, NotFoundError, ServiceError } from '../core/errors.ts';
import { safeParse } from '../core/safe-parse.ts';
import { cutText } from '../core/text.ts';
import { InvalidInputsError } from '../runs/lifecycle/inputs.ts';
import { BreakingEditError } from '../workflow/parse/problems.ts';

type BadField = NonNullable<Problem['errors']>[number];

export class HttpError extends Error {
  readonly status: number;
  readonly fields: BadField[] | undefined;

  constructor(status: number, message: string, fields?: BadField[]) {
    super(message);
    this.status = status;
    this.fields = fields;
  }
}

export function checked<T>(format: z.ZodType<T>, value: unknown): T {
  const parsed = safeParse(format, value);
  if (parsed.success) return parsed.data;
  const fields = parsed.error.issues
    .flatMap((issue) =>
      issue.code === 'unrecognized_keys'
        ? issue.keys.map((key) => ({ path: [...issue.path, key], message: 'is not known here' }))
        : [issue],
    )
    .slice(0, 50)
    .map(({ path, message }) => ({ path: cutText(path.join('.'), 200), message }));
  const detail = fields.map(({ path, message }) => `${path || 'The body'}: ${message}`).join('; ');
  throw new HttpError(400, `${detail}. /v1/openapi.json describes what each route accepts.`, fields);
}

/** Returns undefined for an internal error, whose message the caller must not see. */
export function httpErrorOf(error: Error): HttpError | undefined {
  if (error instanceof HttpError) return error;
  if (error instanceof ForbiddenError) return new HttpError(403, error.message);
  if (error instanceof NotFoundError) return new HttpError(404, error.message);
  if (error instanceof ConflictError) return new HttpError(409, error.message);
  if (error instanceof BreakingEditError) return new HttpError(422, error.message);
  if (error instanceof InvalidInputsError) {
    const fields = error.mismatches.map(({ path, message }) => ({ path: ['inputs', ...path].join('.'), message }));
    return new HttpError(400, error.message, fields);
  }
  if (error instanceof InputError)
    return new HttpError(400, error.message, error.field ? [{ path: error.field, message: error.message }] : undefined);
  return error instanceof ServiceError && error.isTransient
    ? new HttpError(503, 'AWS is not responding. Try again.')
    : undefined;
}

export function problem({ status, message, fields }: HttpError): Response {
  const headers = {
    'content-type': 'application/problem+json',
    ...(status === 401 && { 'www-authenticate': 'Bearer' }),
    ...((status === 429 || status === 503) && { 'retry-after': '1' }),
  };
  const body: Problem = {
    type: 'about:blank',
    title: STATUS_CODES[status] ?? '',
    status,
    detail: cutText(message, 8000),
    errors: fields,
  };
  return new Response(JSON.stringify(body), { status, headers });
}
