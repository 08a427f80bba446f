// An HTTP client that checks the network policy for the request and for every redirect.
import { once } from 'node:events';
import type { Duplex } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import type { Agent, Dispatcher, Response } from 'undici';
import { asError, ignore, LimitError, StepwrightError } from '../core/errors.ts';
import { formatBytes, limits } from '../core/limits.ts';
import { cutText } from '../core/text.ts';
import { dial, targetOf, type Egress } from './dial.ts';
import { dialIntercepted } from './intercepted.ts';
import { hostAndPort } from './policy.ts';
import { isSafeMethod } from './submits.ts';
import { certificateError, contextFor, startTls } from './tls.ts';

export interface Request {
  url: string;
  method: string;
  headers: [string, string][];
  body: string | Buffer | undefined;
}

export interface Reply {
  status: number;
  headers: Record<string, string>;
  body: Buffer;
}

export interface RequestOptions extends Egress {
  signal: AbortSignal;
  /** Is called before the request and before each redirect. If it throws, the request is not sent. */
  beforeSending(request: Request): Promise<void>;
}

interface Progress {
  /** The request has begun to leave, and its reply has not begun to arrive. */
  isReplyOwed: boolean;
}

const redirects = new Set([301, 302, 303, 307, 308]);

export async function sendRequest(first: Request, options: RequestOptions): Promise<Reply> {
  for (let request = first, hops = 0; hops <= limits.httpRedirects; hops++) {
    const url = httpUrl(request.url);
    let dispatcher: Agent | undefined;
    let socket: Duplex | undefined;
    const progress: Progress = { isReplyOwed: false };
    try {
      const [[host, port], { tls, signal, interceptor }] = [targetOf(url), options];
      const isTls = url.protocol === 'https:';
      const intercepted = interceptor && (await dialIntercepted(options, interceptor, [host, port], signal));
      socket = await (intercepted?.start({ client: 'script', isTls }) ?? dial(options, host, port, signal));
      if (isTls && !intercepted) {
        const context = contextFor(tls, hostAndPort(host, port));
        socket = startTls(socket, { host, context, ignoresErrors: tls?.ignoresErrors, protocols: ['http/1.1', 'h2'] });
        await once(socket.on('error', ignore), 'secureConnect', { signal });
      }
      dispatcher = await agentOver(socket);
      await options.beforeSending(request);
      const { fetch } = await undici();
      const { method, headers, body } = request;
      const response = await fetch(url, {
        method,
        headers,
        body,
        dispatcher: dispatcher.compose(sendOnce(progress)),
        signal: options.signal,
        redirect: 'manual',
      });
      const location = redirects.has(response.status) ? response.headers.get('location') : null;
      if (location === null)
        return { status: response.status, headers: headersOf(response), body: await buffer(limitedBody(response)) };
      // fetch decodes headers as Latin-1, but browsers read Location as UTF-8.
      const target = Buffer.from(location, 'latin1').toString();
      request = redirected(request, response.status, URL.parse(target, url)?.href ?? target);
    } catch (error) {
      if (progress.isReplyOwed && !isSafeMethod(request.method)) options.onNoReply?.(request);
      throw withCause(asError(error), url);
    } finally {
      await dispatcher?.destroy();
      socket?.destroy();
    }
  }
  throw new LimitError(
    `The request was redirected more than ${limits.httpRedirects} times. Request the final URL directly.`,
  );
}

/** Loads undici on first use. In a bundle's chunk, a CommonJS module has only a default export. */
async function undici(): Promise<Pick<typeof import('undici'), 'fetch' | 'Agent'>> {
  return (await import('undici')).default;
}

function httpUrl(input: string): URL {
  const url = URL.parse(input);
  if (url && /^https?:$/.test(url.protocol)) return url;
  const problem = url ? `A ${url.protocol} URL is not allowed` : `"${cutText(input, 200)}" is an invalid URL`;
  throw new StepwrightError('HttpError', `${problem}. Use an absolute http or https URL.`);
}

/** Returns an agent for this one socket. A pooling agent would resend the request if a reused connection had closed. */
async function agentOver(socket: Duplex): Promise<Agent> {
  const { Agent } = await undici();
  return new Agent({
    headersTimeout: 0,
    bodyTimeout: 0,
    connect(_target, done) {
      if (socket.destroyed) done(new Error('the connection was closed'), null);
      else process.nextTick(done, null, socket);
    },
  });
}

/** Stops fetch from sending the request again after a 421 response, and keeps `progress` up to date. */
function sendOnce(progress: Progress): Dispatcher.DispatcherComposeInterceptor {
  let sent = 0;
  return (dispatch) => (options, handler) => {
    if (sent++ > 0) throw new Error('it answered 421, so it does not serve this address');
    return dispatch(options, {
      onRequestStart(...args) {
        progress.isReplyOwed = true;
        handler.onRequestStart?.(...args);
      },
      onResponseStart(controller, status, ...rest) {
        progress.isReplyOwed = status < 200;
        handler.onResponseStart?.(controller, status, ...rest);
      },
      onResponseData: (...args) => handler.onResponseData?.(...args),
      onResponseEnd: (...args) => handler.onResponseEnd?.(...args),
      onResponseError: (...args) => handler.onResponseError?.(...args),
    });
  };
}

function redirected(request: Request, status: number, url: string): Request {
  const becomesGet = status === 303 ? request.method !== 'HEAD' : status < 303 && request.method === 'POST';
  const isSameOrigin = URL.parse(url)?.origin === new URL(request.url).origin;
  const headers = request.headers.filter(([name]) =>
    /^content-/i.test(name) ? !becomesGet && (isSameOrigin || /^content-type$/i.test(name)) : isSameOrigin,
  );
  return becomesGet ? { url, method: 'GET', headers, body: undefined } : { ...request, url, headers };
}

function headersOf({ headers }: Response): Record<string, string> {
  return Object.fromEntries([...headers.keys()].map((name) => [name, headers.get(name) ?? '']));
}

async function* limitedBody({ body }: Response): AsyncGenerator<Uint8Array> {
  let bytes = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    if ((bytes += chunk.length) > limits.httpResponseBytes) {
      throw new LimitError(
        `The response is over the limit of ${formatBytes(limits.httpResponseBytes)}. Request less data, or download it in a page script.`,
      );
    }
    yield chunk;
  }
}

/** Puts the cause in the message, since fetch says only "fetch failed". After a 407 response the cause is empty. */
function withCause(error: Error, url: URL): Error {
  if (error instanceof StepwrightError) return error;
  if (error.cause instanceof StepwrightError && error.name === 'AbortError') return error.cause;
  const { message, code = 'it answered 407, which asks for proxy authentication' } = asError(
    error.cause ?? error,
  ) as NodeJS.ErrnoException;
  const lines = [`The request to ${url.origin} failed: ${message || code}`];
  const aboutCertificate = certificateError(code, hostAndPort(...targetOf(url)));
  if (aboutCertificate) lines.push(aboutCertificate.message);
  return new StepwrightError('HttpError', lines.join('\n'));
}
