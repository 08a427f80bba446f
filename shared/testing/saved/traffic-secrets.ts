// Finds the secrets that a site hands out, and those that a run sends without knowing them as credentials.
import querystring from 'node:querystring';
import type { DescribedRequest } from '../http/fields.ts';
import type { HttpReply, HttpRequest } from '../http/messages.ts';
import { isTooCommon } from './labels.ts';
import type { Redactor } from './redactor.ts';

const secretHeader = /authorization|api-?key|(auth|access|session|security)-?token|secret/;
const secretField = /(passw(or[dt]|d)|pwd|secret|(access|refresh|id)_?token|api_?key)\]?$/i;
const tokenInJson = /"(?:access|refresh|id)_?token"\s*:\s*"([^"\\]+)"/gi;
/** A word or an address, as in `consent=accepted` or `next=/claims/new`. Replacing it everywhere would break pages. */
const ordinary = /^([a-z]{1,11}$|\/[\w/.-]*(\?|$)|https?:\/\/)/i;

export function addSecretsOfRequest(
  redactor: Redactor,
  { headers }: HttpRequest,
  { fields }: DescribedRequest,
  inputs: string,
): void {
  addFromHeaders(redactor, headers);
  for (const pair of headers.cookie?.split(';') ?? []) addCookie(redactor, pair, inputs);
  for (const [name, value] of Object.entries(fields))
    if (typeof value === 'string' && secretField.test(name)) addToken(redactor, value, 'secret');
}

export function addSecretsOfReply(redactor: Redactor, { headers, body }: HttpReply, inputs: string): void {
  addFromHeaders(redactor, headers);
  for (const line of [headers['set-cookie'] ?? []].flat()) addCookie(redactor, line.split(';')[0] ?? '', inputs);
  if (String(headers['content-type']).includes('json'))
    for (const [, token = ''] of body.toString().matchAll(tokenInJson)) addToken(redactor, token, 'token');
}

/** Every value is replaced here, even one that is too common to look for elsewhere. */
export function redactSetCookie(redactor: Redactor, line: string, now: number): string {
  const [pair = '', ...attributes] = line.split(';');
  const at = pair.indexOf('=') + 1;
  const value = pair.slice(at).trim();
  const standIn = redactor.text(value);
  // A cookie that was alive must not expire as the test grows old.
  const kept = attributes.filter((each) => !(/^\s*expires=/i.test(each) && Date.parse(each.split('=')[1] ?? '') > now));
  const replaced = value === '' || standIn !== value ? standIn : 'x';
  return [redactor.text(pair.slice(0, at)) + replaced, ...kept.map((each) => redactor.text(each))].join(';');
}

function addFromHeaders(redactor: Redactor, headers: Partial<HttpReply['headers']>): void {
  for (const [name, given] of Object.entries(headers)) {
    if (typeof given !== 'string' || !secretHeader.test(name)) continue;
    const [, scheme, value = given] = /^(\w+) +(.+)/.exec(given) ?? [];
    const password = scheme?.toLowerCase() === 'basic' && /:(.*)/s.exec(Buffer.from(value, 'base64').toString())?.[1];
    if (password) addToken(redactor, password, 'secret');
    addToken(redactor, value, 'token');
  }
}

/** A cookie that repeats an input, such as the last claim's number, hides nothing that the test does not hold anyway. */
function addCookie(redactor: Redactor, pair: string, inputs: string): void {
  const raw = pair.slice(pair.indexOf('=') + 1).replace(/^[\s"]+|[\s"]+$/g, '');
  const value = querystring.unescape(raw);
  if (ordinary.test(value) || inputs.includes(value)) return;
  addToken(redactor, value, 'cookie');
  if (raw !== value && redactor.text(raw) === raw) addToken(redactor, raw, 'cookie');
}

function addToken(redactor: Redactor, value: string, name: string): void {
  // A page may read a JWT's claims, and the token is worthless without its signature.
  const [, secret = value] = /^eyJ[\w-]+\.[\w-]+\.([\w-]+)$/.exec(value) ?? [];
  if (!isTooCommon(secret)) redactor.add(secret, name);
}
