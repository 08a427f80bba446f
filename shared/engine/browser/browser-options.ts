// The workflow's `browser` settings, with their credentials filled in.
import type { BrowserContextOptions } from 'playwright-core';
import { ignore, InputError } from '../../core/errors.ts';
import { mapText } from '../../core/json.ts';
import type { Secrets } from '../../credentials/secrets.ts';
import type { Egress, UpstreamProxy } from '../../network/dial.ts';
import type { TlsSettings } from '../../network/tls.ts';
import type { RunFiles } from '../../system/files/run-files.ts';
import type { Workflow } from '../../workflow/model/graph.ts';
import { baseUrlRemedy, isWebAddress, proxyRemedy, proxyUrlOf } from '../../workflow/parse/browser-format.ts';
import type { EventLog } from '../state/event-log.ts';
import type { FlowHarness } from '../state/harness.ts';
import type { Lease } from '../state/lease.ts';
import type { Services } from '../state/services.ts';
import { readCertificates, readClientCertificate } from './tls-settings.ts';

/** What the browser needs of the flow that it belongs to. */
export interface BrowserOwner {
  readonly services: Pick<Services, 'storage' | 'cipher' | 'policy' | 'browser' | 'browserAddresses' | 'processes'>;
  readonly workflow: Workflow;
  readonly lease: Lease;
  readonly profile: string | undefined;
  readonly secrets: Secrets;
  readonly runSecrets: Secrets;
  readonly files: RunFiles;
  readonly events: EventLog;
  readonly harness?: FlowHarness | undefined;
}

/** A credential that a branch's own profile lacks, such as the proxy's password, comes from the run's profile. */
function withCredentials<T>(
  { secrets, runSecrets }: BrowserOwner,
  settings: T,
  destinationOf: ((filled: T) => string | undefined) | undefined,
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
  if (destinationOf) for (const [key, owner] of used) owner.checkDestination([key], destinationOf(result));
  return result;
}

export function egressOf(flow: BrowserOwner): Egress {
  const [{ policy }, { interceptor, simulation } = {}] = [flow.services, flow.harness];
  // A test has no real proxy and no real certificates.
  if (simulation) return { policy, interceptor };
  return { policy, interceptor, upstream: upstreamOf(flow), tls: tlsOf(flow) };
}

function tlsOf(flow: BrowserOwner): TlsSettings {
  const { ca = [], clientCertificates = [], ignoreHTTPSErrors = false } = flow.workflow.browser;
  // An authority's certificate is sent nowhere, so a credential's origins do not matter.
  const authorities = withCredentials(flow, [ca].flat(), undefined);
  const identities = clientCertificates.map((given, index) => {
    const filled = withCredentials(flow, given, ({ origin }) => origin);
    return readClientCertificate(filled, `browser.clientCertificates[${index}]`);
  });
  return {
    authorities: authorities.flatMap((text) => readCertificates(text, 'browser.ca')),
    clientCertificates: new Map(identities),
    ignoresErrors: ignoreHTTPSErrors,
  };
}

function upstreamOf(flow: BrowserOwner): UpstreamProxy | undefined {
  const { proxy } = flow.workflow.browser;
  if (!proxy) return undefined;
  const { server, ...rest } = withCredentials(flow, proxy, (each) => proxyUrlOf(each.server)?.href);
  const url = proxyUrlOf(server);
  if (!url) throw new InputError(`browser.proxy.server ${proxyRemedy}.`);
  return { url, ...rest };
}

export function contextOptionsOf(flow: BrowserOwner): BrowserContextOptions {
  const { browser } = flow.workflow;
  const timezoneId = browser.timezoneId ?? flow.harness?.simulation?.timezone;
  const { locale, viewport, userAgent, extraHTTPHeaders, httpCredentials: given } = browser;
  const { bypassCSP, geolocation, permissions, ignoreHTTPSErrors } = browser;
  const baseURL = withCredentials(flow, browser.baseURL, (url) => url);
  if (baseURL !== undefined && !isWebAddress(baseURL)) throw new InputError(`browser.baseURL ${baseUrlRemedy}.`);
  const httpCredentials = given && withCredentials(flow, given, ({ origin }) => origin);
  // Playwright compares the origin as text, so one with a final slash would match nothing.
  if (httpCredentials?.origin)
    httpCredentials.origin = URL.parse(httpCredentials.origin)?.origin ?? httpCredentials.origin;
  const forAnySite = withCredentials(flow, { locale, timezoneId, viewport, userAgent, extraHTTPHeaders }, ignore);
  return { ...forAnySite, baseURL, httpCredentials, bypassCSP, geolocation, permissions, ignoreHTTPSErrors };
}
