import type { MiddlewareHandler } from 'hono';
import { HttpError } from '../../../api/problems.ts';
import { limits } from '../../../core/limits.ts';

/** Any web page can send requests to loopback, even under its own host name through DNS rebinding. */
export const onlyFromThisMachine: MiddlewareHandler = async ({ req }, next) => {
  const [host = '', origin] = [req.header('host'), req.header('origin')];
  if (!/^(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/i.test(host))
    throw new HttpError(403, 'This server answers only to localhost and 127.0.0.1.');
  if (origin !== undefined && origin !== `http://${host}`)
    throw new HttpError(403, 'This server does not accept requests from pages of another origin.');
  await next();
};

/** Limits requests as API Gateway does, to a steady rate with bursts of twice as many. */
export function throttled(): MiddlewareHandler {
  const rate = limits.requestsPerSecond;
  let [allowance, at] = [2 * rate, performance.now()];
  return async (_context, next) => {
    const now = performance.now();
    [allowance, at] = [Math.min(2 * rate, allowance + ((now - at) / 1000) * rate), now];
    if (allowance < 1)
      throw new HttpError(429, `There are more than ${rate} requests a second. Wait a moment, and try again.`);
    allowance--;
    await next();
  };
}
