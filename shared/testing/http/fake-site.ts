import http from 'node:http';
import { duplexPair, type Duplex } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { ignore } from '../../core/errors.ts';
import type { HttpClient } from '../../network/interceptor.ts';
import { requestOf, type HttpAnswer, type HttpRequest } from './messages.ts';
import { maxHeaderSize } from './tap.ts';

/** Returns a connection to a server in this process, which listens on no port. */
export function connectToFakeSite(
  origin: string,
  client: HttpClient,
  answer: (request: HttpRequest) => Promise<HttpAnswer>,
): Duplex {
  const [outer, inner] = duplexPair();

  async function respond(request: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
    const { reply, cut } = await answer(requestOf(origin, client, request, await buffer(request)));
    if (reply) {
      response.sendDate = false;
      response.statusCode = reply.status;
      // A connection that is never reused is one on which Chromium never resends.
      for (const [name, value] of Object.entries({ ...reply.headers, connection: 'close' }))
        response.setHeader(name, value);
      if (!cut) return void response.end(reply.body);
      await new Promise((resolve) => response.write(reply.body, resolve));
    }
    if (cut === 'hang-up') inner.end();
  }

  const server = http.createServer({ maxHeaderSize }, (request, response) => {
    respond(request, response).catch(() => inner.end());
  });
  server.emit('connection', inner.on('error', ignore));
  return outer.on('error', ignore).on('close', () => inner.destroy());
}

export function notFound(text: string): HttpAnswer {
  return { reply: { status: 404, headers: { 'content-type': 'text/plain; charset=utf-8' }, body: Buffer.from(text) } };
}
