// Describes a request by its fields, whether they travel in a query, a form, a multipart body or JSON.
import { isUtf8 } from 'node:buffer';
import { shortHash } from '../../core/hash.ts';
import { isObject, type Json, type Scalar } from '../../core/json.ts';
import { formatCount } from '../../core/limits.ts';
import { readJson } from '../../workflow/schemas/coerce.ts';
import type { HttpRequest } from './messages.ts';

/** `url` has no query. The name of a query's field begins with `?`. */
export type DescribedRequest = { method: string; url: string; fields: Record<string, Scalar> };
type Field = [name: string, value: Scalar];

export async function describeRequest({ method, url, headers, body }: HttpRequest): Promise<DescribedRequest> {
  const [address = '', query = ''] = url.split(/\?(.*)/s);
  const fields = new Map<string, Scalar>();
  const counts = new Map<string, number>();
  for (const [name, value] of [...queryFields(query), ...(await bodyFields(headers['content-type'] ?? '', body))]) {
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    fields.set(count > 1 ? `${name} (${count})` : name, value);
  }
  return { method, url: address, fields: Object.fromEntries(fields) };
}

function queryFields(query: string): Field[] {
  // A part with no name, such as the cache-buster in `?1767225600`, is a value.
  const named = query.split('&').map((part) => (part === '' || part.includes('=') ? part : `=${part}`));
  return [...new URLSearchParams(named.join('&'))].map(([name, value]) => [`?${name}`, value]);
}

async function bodyFields(type: string, body: Buffer): Promise<Field[]> {
  if (body.length === 0) return [];
  if (/^multipart\/form-data/i.test(type)) {
    const parsing = new Response(new Uint8Array(body), { headers: { 'content-type': type } }).formData();
    const form = await parsing.catch(() => undefined);
    if (form) return Promise.all([...form].map(async ([name, value]): Promise<Field> => [name, await partOf(value)]));
  }
  if (!isUtf8(body)) return [['(body)', describeBytes(body)]];
  const text = body.toString();
  const json = /^\s*[[{]/.test(text) ? readJson(text) : undefined;
  if (json !== undefined) return jsonFields(json, '');
  return /^application\/x-www-form-urlencoded/i.test(type) ? [...new URLSearchParams(text)] : [['(body)', text]];
}

async function partOf(value: string | File): Promise<string> {
  return typeof value === 'string' ? value : `${value.name}, ${describeBytes(Buffer.from(await value.arrayBuffer()))}`;
}

function describeBytes(bytes: Buffer): string {
  return `${formatCount(bytes.length)} bytes, sha256 ${shortHash(bytes, 16)}`;
}

function jsonFields(value: Json, path: string): Field[] {
  if (typeof value !== 'object' || value === null) return [[path, value]];
  const members = Object.entries(value);
  if (members.length === 0) return [[path || '(body)', JSON.stringify(value)]];
  return members.flatMap(([key, member]) =>
    jsonFields(member, isObject(value) ? [path, key].filter(Boolean).join('.') : `${path}[${key}]`),
  );
}
