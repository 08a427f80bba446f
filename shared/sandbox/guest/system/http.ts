import { Buffer } from 'buffer';
import type { HttpReply, HttpRequest, HttpResponse } from '../../system-messages.ts';
import { post } from '../host.ts';
import { isSearchParams, isUrl } from '../libraries.ts';
import { checkPlainData } from '../plain-data.ts';
import { describeType, toText } from './arguments.ts';

interface Options {
  headers?: Record<string, unknown> | undefined;
  timeout?: unknown;
}

interface Spec extends Options {
  url: unknown;
  method?: unknown;
  body?: unknown;
  responseType?: unknown;
}

interface Response extends Omit<HttpResponse, 'body'> {
  body: string | Buffer;
}

const waiting = new Map<number, (reply: HttpReply) => void>();
let lastId = 0;

export function receiveHttpReply(reply: HttpReply): void {
  waiting.get(reply.id)?.(reply);
  waiting.delete(reply.id);
}

async function send(spec: Spec, impliedType?: string): Promise<Response> {
  const [id, request] = [++lastId, requestOf(spec, impliedType)];
  // The error is created before the await, while the stack still includes the script's line.
  const error = new Error();
  const reply = await new Promise<HttpReply>((resolve) => {
    waiting.set(id, resolve);
    post({ type: 'http', id, request });
  });
  if ('thrown' in reply) throw Object.assign(error, reply.thrown);
  const { body, ...head } = reply.response;
  if ('text' in body) return { ...head, body: body.text };
  if ('base64' in body) return { ...head, body: Buffer.from(body.base64, 'base64') };
  return {
    ...head,
    // A script that reads only the status or the headers loses nothing.
    get body(): never {
      throw Object.assign(error, { name: 'HttpError', message: body.refusal });
    },
  };
}

function requestOf(spec: Spec, impliedType?: string): HttpRequest {
  const { url, method = 'GET', headers: given, body, timeout, responseType = 'text' } = spec;
  if (responseType !== 'text' && responseType !== 'bytes') {
    throw new TypeError(`responseType must be 'text' or 'bytes', but is ${describeType(responseType)}.`);
  }
  if (timeout !== undefined && !(typeof timeout === 'number' && timeout > 0 && timeout < Infinity)) {
    throw new TypeError(`timeout must be a positive number of milliseconds, but is ${describeType(timeout)}.`);
  }
  const headers = Object.entries(given ?? {}).map(([name, value]): [string, string] => [
    name,
    toText(value, `The header ${name}`),
  ]);
  const [content, type = impliedType] = contentOf(body);
  if (type && !headers.some(([name]) => name.toLowerCase() === 'content-type')) headers.push(['content-type', type]);
  return {
    url: isUrl(url) ? url.href : toText(url, 'url'),
    method: toText(method, 'method').toUpperCase(),
    headers,
    body: content,
    timeoutMs: timeout,
    responseType,
  };
}

function contentOf(body: unknown): [HttpRequest['body'], type?: string] {
  if (body === undefined || body === null) return [undefined];
  if (typeof body === 'string') return [{ text: body }];
  if (body instanceof Uint8Array || body instanceof ArrayBuffer)
    return [{ base64: Buffer.from(new Uint8Array(body)).toString('base64') }];
  if (isSearchParams(body)) return [{ text: body.toString() }, 'application/x-www-form-urlencoded'];
  return [{ text: jsonOf(body) }, 'application/json'];
}

function jsonOf(body: unknown): string {
  checkPlainData(body, 'The body');
  return JSON.stringify(body);
}

async function request(spec: Spec): Promise<Response['body']> {
  return (await send(spec)).body;
}

async function parseJsonBody(sent: Promise<Response>): Promise<unknown> {
  const response = await sent;
  const [status, body] = [response.status, response.body.toString()];
  try {
    return JSON.parse(body);
  } catch {
    const description = body === '' ? 'is empty' : `begins ${JSON.stringify(body.slice(0, 200))}`;
    throw new SyntaxError(
      `The response (status ${status}) is not JSON: it ${description}. Use Http.send to get the raw body.`,
    );
  }
}

/** Keen's five functions give the status with the body, and its JSON ones take any body. */
async function withStatus(sent: Promise<Response>, isJson = false): Promise<object> {
  const { status, body } = await sent;
  return { ok: status >= 200 && status < 300, status, body: isJson ? jsonOrText(body.toString()) : body };
}

function jsonOrText(text: string): unknown {
  try {
    return text === '' ? null : JSON.parse(text);
  } catch {
    return text;
  }
}

async function sendJson(url: unknown, body: unknown, options?: Options): Promise<Response> {
  return send({ ...options, url, method: 'POST', body: jsonOf(body) }, 'application/json');
}

export const keenHttp = {
  get: (url: unknown, options?: Options) => withStatus(send({ ...options, url })),
  getJson: (url: unknown, options?: Options) => withStatus(send({ ...options, url }), true),
  post: (url: unknown, body: unknown, options?: Options) => withStatus(send({ ...options, url, method: 'POST', body })),
  postJson: (url: unknown, body: unknown, options?: Options) => withStatus(sendJson(url, body, options), true),
  request: (spec: Spec) => withStatus(send(spec)),
};

export const http = {
  get: (url: unknown, options?: Options) => request({ ...options, url }),
  getBytes: (url: unknown, options?: Options) => request({ ...options, url, responseType: 'bytes' }),
  getJson: (url: unknown, options?: Options) => parseJsonBody(send({ ...options, url })),
  post: (url: unknown, body: unknown, options?: Options) => request({ ...options, url, method: 'POST', body }),
  postJson: (url: unknown, body: unknown, options?: Options) => parseJsonBody(sendJson(url, body, options)),
  request,
  send: (spec: Spec) => send(spec),
};
