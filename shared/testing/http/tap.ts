// Reads a copy of a connection's bytes. The bytes themselves pass unchanged, so recording can never resend a submit.
import http from 'node:http';
import { Duplex, duplexPair } from 'node:stream';
import { ignore } from '../../core/errors.ts';

export const maxHeaderSize = 256 * 1024;

export interface ExchangeListener {
  onRequestData(chunk: Buffer): void;
  onReply(reply: http.IncomingMessage): void;
  onReplyData(chunk: Buffer): void;
  onReplyEnd(): void;
  onHangUp(): void;
}

/** Returns the stream that the client speaks to. `onRequest` returns undefined if what follows is not to be read. */
export function tap(site: Duplex, onRequest: (request: http.IncomingMessage) => ExchangeListener | undefined): Duplex {
  const [outer, inner] = duplexPair();
  const requests = parserInput();
  let current: { listener: ExchangeListener; bytes: Duplex; isWhole: () => boolean } | undefined;

  const parser = http.createServer({ maxHeaderSize, keepAliveTimeout: 0 }, (request, unused) => {
    const listener = onRequest(request);
    current = listener && { listener, ...readReply(request.method, listener) };
    if (!listener) return void requests.destroy();
    request.on('data', (chunk: Buffer) => listener.onRequestData(chunk)).on('end', () => unused.end());
  });
  parser.emit('connection', requests);

  const noteHangUp = (): void => {
    const last = current;
    last?.bytes.push(null);
    // The parser must first see the end, which completes a reply that has no length.
    setImmediate(() => last?.isWhole() === false && last.listener.onHangUp());
  };
  inner.on('data', (chunk: Buffer) => requests.destroyed || requests.push(chunk)).on('error', ignore);
  site.on('data', (chunk: Buffer) => current?.bytes.destroyed === false && current.bytes.push(chunk));
  site.on('end', noteHangUp).on('error', (error) => {
    if (!outer.destroyed) noteHangUp();
    outer.destroy(error);
  });
  inner.pipe(site).pipe(inner);
  return outer.on('error', ignore).on('close', () => {
    site.destroy();
    requests.destroy();
  });
}

function readReply(method: string | undefined, listener: ExchangeListener): { bytes: Duplex; isWhole: () => boolean } {
  const bytes = parserInput();
  let message: http.IncomingMessage | undefined;
  http
    .request({ method, maxHeaderSize, insecureHTTPParser: true, createConnection: () => bytes }, (reply) => {
      listener.onReply((message = reply));
      reply.on('data', (chunk: Buffer) => listener.onReplyData(chunk)).on('end', () => listener.onReplyEnd());
      reply.on('error', ignore);
    })
    .on('error', ignore)
    .end();
  return { bytes, isWhole: () => message?.complete ?? false };
}

/** A connection for one of Node's parsers to read. What the parser writes is dropped. */
function parserInput(): Duplex {
  return new Duplex({ read: ignore, write: (_chunk, _encoding, done) => done() }).on('error', ignore);
}
