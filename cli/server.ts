// The API and the console on a loopback port, for `serve` and `record`.
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import { createApi, type ApiHost } from '../shared/api/router.ts';
import { asError, ignore, InputError } from '../shared/core/errors.ts';
import type { Home } from '../shared/runtime/local/home.ts';
import { localLinks, serveBlobs } from '../shared/runtime/local/serve/blob-links.ts';
import { onlyFromThisMachine, throttled } from '../shared/runtime/local/serve/guards.ts';
import { log } from './terminal.ts';

export async function startServer(
  home: Home,
  host: Pick<ApiHost, 'service' | 'callerOf'>,
  port: number,
): Promise<{ server: http.Server; url: string }> {
  const app = new Hono();
  app.use(onlyFromThisMachine).use('/v1/*', throttled());
  serveBlobs(app, home);
  createApi(
    {
      ...host,
      linksFor: (request) => localLinks(home, request),
      onError: (error) => log(error.stack ?? error.message, 'red'),
    },
    app,
  );
  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const server = http.createServer((request, response) => void listener(request, response));
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((cause: unknown) => {
    throw new InputError(`Cannot listen on port ${port}: ${asError(cause).message}. Choose another with --port.`, {
      cause,
    });
  });
  return { server, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

export async function repeat(everyMs: number, signal: AbortSignal, work: () => Promise<void>): Promise<void> {
  while (!signal.aborted) {
    await work().catch((error: unknown) => log(asError(error).message, 'red'));
    await sleep(everyMs, undefined, { signal }).catch(ignore);
  }
}
