// The workflow's `browser` settings, with their credentials filled in.
import type { BrowserContextOptions } from 'playwright-core';
import { ignore, InputError } from '../../core/errors.ts';
import { mapText } from '../../core/json.ts';
import type { Secrets } from '../../credentials/secrets.ts';
import type { Egress } from '../../network/dial.ts';
import type { RunFiles } from '../../system/files/run-files.ts';
import type { Workflow } from '../../workflow/model/graph.ts';
import { proxyRemedy, proxyUrlOf } from '../../workflow/parse/browser-format.ts';
import type { EventLog } from '../state/event-log.ts';
import type { Lease } from '../state/lease.ts';
import type { Services } from '../state/services.ts';

/** What the browser needs of the flow that it belongs to. */
export interface BrowserOwner {
  readonly services: Pick<Services, 'storage' | 'cipher' | 'policy' | 'browser'>;
  readonly workflow: Workflow;
  readonly lease: Lease;
  readonly profile: string | undefined;
  readonly secrets: Secrets;
  readonly runSecrets: Secrets;
  readonly files: RunFiles;
  readonly events: EventLog;
}

/** A credential that a branch's own profile lacks, such as the proxy's password, comes from the run's profile. */
function withCredentials<T>(
  { secrets, runSecrets }: BrowserOwner,
  settings: T,
  destinationOf: (filled: T) => string | undefined,
): T {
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

export function egressOf(flow: BrowserOwner): Egress {
  const { policy } = flow.services;
  const { proxy } = flow.workflow.browser;
  if (!proxy) return { policy };
  const { server, ...rest } = withCredentials(flow, proxy, (each) => proxyUrlOf(each.server)?.href);
  const url = proxyUrlOf(server);
  if (!url) throw new InputError(`browser.proxy.server ${proxyRemedy}.`);
  return { policy, upstream: { url, ...rest } };
}

export function contextOptionsOf(flow: BrowserOwner): BrowserContextOptions {
  const { locale, timezoneId, viewport, userAgent, httpCredentials: given } = flow.workflow.browser;
  const httpCredentials = given && withCredentials(flow, given, ({ origin }) => origin);
  // Playwright compares the origin as text, so one with a final slash would match nothing.
  if (httpCredentials?.origin)
    httpCredentials.origin = URL.parse(httpCredentials.origin)?.origin ?? httpCredentials.origin;
  return { ...withCredentials(flow, { locale, timezoneId, viewport, userAgent }, ignore), httpCredentials };
}
