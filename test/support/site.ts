import { randomInt } from 'node:crypto';
import { inject, onTestFinished } from 'vitest';
import { listen } from '../sites/server.ts';

/** A route is HTML, or a function that returns HTML or answers by itself. Every request is kept in `requests`. */
export async function serve(routes = {}) {
  const requests = [];
  const handle = async (request, response) => {
    requests.push(request);
    const route = routes[request.path] ?? '<title>Empty</title>';
    response.setHeader('content-type', 'text/html; charset=utf-8');
    const html = typeof route === 'function' ? await route(request, response) : route;
    if (typeof html === 'string') response.end(html);
  };
  const server = await onAnAllowedPort((port) => listen(handle, port));
  return { ...server, requests, hits: (path) => requests.filter((request) => request.path === path) };
}

/** Starts a server on a port that this test's runtime lets runs reach. */
export async function onAnAllowedPort(start) {
  const ports = inject('sharedStack')?.ports ?? [0];
  return start(ports[randomInt(ports.length)]).catch((error) =>
    error.code === 'EADDRINUSE' ? onAnAllowedPort(start) : Promise.reject(error),
  );
}

/** A site for the current test. */
export async function site(routes = {}) {
  const started = await serve(routes);
  onTestFinished(started.close);
  return started;
}

export const redirect =
  (location, status = 302) =>
  (_request, response) =>
    response.writeHead(status, { location }).end();

export const attachment = (name, content) => (_request, response) =>
  response
    .writeHead(200, {
      'content-type': 'application/octet-stream',
      'content-length': Buffer.byteLength(content),
      'content-disposition': `attachment; filename="${name}"`,
    })
    .end(content);

export const neverAnswers = () => undefined;

export function endless(_request, response) {
  const chunk = Buffer.alloc(1 << 22);
  response.setHeader('content-type', 'application/octet-stream').on('drain', () => response.write(chunk));
  response.write(chunk);
}
