// The HTTP API. API Gateway and `serve` both use this router.
import { Hono } from 'hono';
import { wholeIdOf } from '../runs/lifecycle/list.ts';
import type { Links, Service } from '../runs/service.ts';
import { hasExpired, type Caller } from '../storage/api-keys.ts';
import { jsonOf } from './body.ts';
import { serveConsole } from './console.ts';
import { authorize, handleGuarded } from './guard.ts';
import { openApiDocument } from './openapi.ts';
import { checked, HttpError, httpErrorOf, problem } from './problems.ts';
import type { Call } from './route.ts';
import { accessRoutes } from './routes/access.ts';
import { evidenceRoutes } from './routes/evidence.ts';
import { fileRoutes } from './routes/files.ts';
import { itemRoutes } from './routes/items.ts';
import { liveRoutes } from './routes/live.ts';
import { nodeRoutes } from './routes/nodes.ts';
import { onceRoutes } from './routes/once.ts';
import { profileRoutes } from './routes/profiles.ts';
import { recordingRoutes } from './routes/recordings.ts';
import { runRoutes } from './routes/runs.ts';
import { sourceRoutes } from './routes/source.ts';
import { statsRoutes } from './routes/stats.ts';
import { versionRoutes } from './routes/versions.ts';
import { workflowRoutes } from './routes/workflows.ts';

export interface ApiHost {
  service: Service;
  linksFor(request: Request): Links;
  /** Undefined if the key is not known. */
  callerOf(key: string): Promise<Caller | undefined>;
  onError(error: Error): void;
}

export const routes = [
  ...workflowRoutes,
  ...statsRoutes,
  ...nodeRoutes,
  ...sourceRoutes,
  ...versionRoutes,
  ...onceRoutes,
  ...runRoutes,
  ...itemRoutes,
  ...liveRoutes,
  ...recordingRoutes,
  ...fileRoutes,
  ...evidenceRoutes,
  ...accessRoutes,
  ...profileRoutes,
];

async function authenticate(host: ApiHost, request: Request): Promise<Caller> {
  const [, key] = /^Bearer +(\S+)$/i.exec(request.headers.get('authorization') ?? '') ?? [];
  const caller = key === undefined ? undefined : await host.callerOf(key);
  if (!caller)
    throw new HttpError(
      401,
      `${key ? 'The key is not known' : 'There is no key'}. Send "Authorization: Bearer KEY", with one from "stepwright key create".`,
    );
  if (hasExpired(caller, host.service.stores.storage.clock.now()))
    throw new HttpError(401, `The key expired at ${caller.expiresAt}. Make another with "stepwright key create".`);
  return caller;
}

/** Adds the API to `app`, after any routes and middleware that it already has. */
export function createApi(host: ApiHost, app = new Hono()): Hono {
  app.use(async (context, next) => {
    await next();
    context.header('cache-control', 'no-store');
    context.header('x-content-type-options', 'nosniff');
  });
  serveConsole(app, (request) => host.linksFor(request));
  app.get('/v1/openapi.json', (context) => context.json(openApiDocument(routes)));

  for (const route of routes) {
    const path = `/v1${route.path.replace(/\{(\w+)\}/g, (_match, name: string) => (name === 'path' ? ':path{.+}' : `:${name}`))}`;
    app.on(route.method, path, async ({ req }) => {
      const caller = await authenticate(host, req.raw);
      const params: Call['params'] = req.param();
      if (route.path.startsWith('/runs/{id}'))
        params.id = await wholeIdOf(host.service.stores.storage, params.id ?? '', caller);
      const target = { service: host.service, caller, params };
      await authorize(route, target);
      const query = route.query && checked(route.query, req.query());
      const body = route.body && checked(route.body, await jsonOf(req.raw));
      const links = host.linksFor(req.raw);
      return handleGuarded(route, { ...target, links, query, body, request: req.raw });
    });
  }
  app.use('/v1/*', ({ req }, next) => authenticate(host, req.raw).then(next));
  app.notFound(({ req }) =>
    problem(new HttpError(404, `There is no route ${req.method} ${req.path}. /v1/openapi.json lists them.`)),
  );
  app.onError((error) => {
    const httpError = httpErrorOf(error);
    if (!httpError || httpError.status >= 500) host.onError(error);
    return problem(
      httpError ?? new HttpError(500, "Stepwright could not handle the request. See the server's log for the cause."),
    );
  });
  return app;
}
