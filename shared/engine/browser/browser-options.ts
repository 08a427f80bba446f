// The workflow's `browser` settings, with their credentials filled in.
import type { BrowserContextOptions } from 'playwright-core';
import { ignore, InputError } from '../../core/errors.ts';
import { mapText } from '../../core/json.ts';
import type { Secrets } from '../../credentials/secrets.ts';
import type { Egress } from '../../network/dial.ts';
import { proxyRemedy, proxyUrlOf } from '../../workflow/parse/browser-format.ts';
import type { Flow } from '../step/flow.ts';

/** A branch with a profile of its own may leave what all accounts share, such as the proxy's password, to the run's. */
function filled<T>({ secrets, runSecrets }: Flow, settings: T, destinationOf: (filled: T) => string | undefined): T {
  const used = new Map<string, Secrets>();
  const result = mapText(settings, (text) =>
    secrets.tokens.replace(secrets.tokens.activate(text), (key) => {
      const owner = secrets.has(key) || !runSecrets.has(key) ? secrets : runSecrets;
      const value = owner.fill(secrets.tokens.placeholder(key), 'text', new Set());
      used.set(key, owner);
      if (owner !== secrets && owner.mask(value) !== value) secrets.hide(key, value);
      return value;
    }),
  );
  for (const [key, owner] of used) owner.checkDestination([key], destinationOf(result));
  return result;
}

export function egressOf(flow: Flow): Egress {
  const { policy } = flow.services;
  const { proxy } = flow.workflow.browser;
  if (!proxy) return { policy };
  const { server, ...rest } = filled(flow, proxy, (each) => proxyUrlOf(each.server)?.href);
  const url = proxyUrlOf(server);
  if (!url) throw new InputError(`browser.proxy.server ${proxyRemedy}.`);
  return { policy, upstream: { url, ...rest } };
}

export function contextOptionsOf(flow: Flow): BrowserContextOptions {
  const { locale, timezoneId, viewport, userAgent, httpCredentials: given } = flow.workflow.browser;
  const httpCredentials = given && filled(flow, given, ({ origin }) => origin);
  // Playwright compares this as it is written, so a final slash would match nothing.
  if (httpCredentials?.origin)
    httpCredentials.origin = URL.parse(httpCredentials.origin)?.origin ?? httpCredentials.origin;
  return { ...filled(flow, { locale, timezoneId, viewport, userAgent }, ignore), httpCredentials };
}
