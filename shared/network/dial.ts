// Opens connections that the network policy allows, directly or through the workflow's proxy.
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { abortable, within } from '../core/async.ts';
import { asError, ignore, StepwrightError } from '../core/errors.ts';
import type { Interceptor } from './interceptor.ts';
import { hostAndPort, RefusedAddressError, type NetworkPolicy } from './policy.ts';
import { allowSlowConnections } from './slow-connections.ts';
import type { Submit } from './submits.ts';
import { certificateError, contextFor, startTlsForRequest, type TlsSettings } from './tls.ts';

export interface UpstreamProxy {
  url: URL;
  username?: string | undefined;
  password?: string | undefined;
  bypass?: string | undefined;
}

/** The network policy, the proxy and the certificates that one flow's connections use. */
export interface Egress {
  policy: NetworkPolicy;
  upstream?: UpstreamProxy | undefined;
  tls?: TlsSettings | undefined;
  interceptor?: Interceptor | undefined;
  /** The HTTP client calls this for a submit that has left and got no reply. */
  onNoReply?: (submit: Submit) => void;
}

export class ProxyError extends StepwrightError {
  constructor(message: string) {
    super('ProxyError', message);
  }
}

const proxyTimeoutMs = 20_000;
const defaultPorts: Record<string, number> = { 'http:': 80, 'https:': 443, 'socks5:': 1080 };

export function targetOf({ hostname, port, protocol }: URL): [host: string, port: number] {
  return [hostname.replace(/^\[|\]$/g, ''), Number(port || defaultPorts[protocol])];
}

export async function dial(egress: Egress, host: string, port: number, signal: AbortSignal): Promise<net.Socket> {
  const { policy, upstream } = egress;
  const addresses = await abortable(policy.addressesOf(host, port), signal);
  if (upstream && !bypasses(upstream, host)) return dialThroughProxy(egress, upstream, host, port, signal);

  allowSlowConnections();
  const socket = net.connect({
    // A host that is not an IP address makes Node call `lookup`, which returns only the addresses that were checked.
    host: 'checked.invalid',
    lookup: (_host, _options, done) => process.nextTick(done, null, addresses),
    autoSelectFamily: true,
    port,
    noDelay: true,
    signal,
  });
  await once(socket, 'connect');
  return socket.on('error', ignore);
}

function bypasses({ bypass = '' }: UpstreamProxy, host: string): boolean {
  return bypass
    .split(',')
    .map((entry) => entry.trim().replace(/^\*/, ''))
    .some((entry) => (entry.startsWith('.') ? host.endsWith(entry) : host === entry));
}

async function dialThroughProxy(
  { policy, tls }: Egress,
  upstream: UpstreamProxy,
  host: string,
  port: number,
  signal: AbortSignal,
): Promise<net.Socket> {
  const { url } = upstream;
  const [proxyHost, proxyPort] = targetOf(url);
  let socket: net.Socket | undefined;
  try {
    const tunnel = async (): Promise<net.Socket> => {
      socket = await dial({ policy }, proxyHost, proxyPort, signal);
      if (url.protocol === 'socks5:') return socksTunnel(socket, upstream, host, port);
      // The proxy gets a password, so its certificate is checked even under `ignoreHTTPSErrors`.
      const secured =
        url.protocol === 'https:' ? startTlsForRequest(socket, { host: proxyHost, context: contextFor(tls) }) : socket;
      return httpTunnel(secured, upstream, hostAndPort(host, port));
    };
    return await within(proxyTimeoutMs, tunnel());
  } catch (error) {
    socket?.destroy();
    if (error instanceof RefusedAddressError || signal.aborted) throw error;
    const { message, code } = asError(error) as NodeJS.ErrnoException;
    const settings = certificateError(code, url.host) ? 'browser.proxy and browser.ca' : 'browser.proxy';
    throw new ProxyError(
      `The proxy ${url.host} could not connect to ${hostAndPort(host, port)} (${message || code}). Check ${settings}.`,
    );
  }
}

async function httpTunnel(
  socket: net.Socket,
  { username, password = '' }: UpstreamProxy,
  target: string,
): Promise<net.Socket> {
  const authorization = username !== undefined && {
    'proxy-authorization': `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`,
  };
  const request = http
    .request({
      method: 'CONNECT',
      path: target,
      headers: { host: target, ...authorization },
      createConnection: () => socket,
    })
    .end();
  const [{ statusCode }, , head] = (await once(request, 'connect')) as [http.IncomingMessage, unknown, Buffer];
  if (statusCode === 407) throw new Error('it answered 407: it does not accept the user name and password');
  if (statusCode !== 200) throw new Error(`it answered ${statusCode}`);
  socket.unshift(head);
  return socket.on('error', ignore);
}

async function socksTunnel(
  socket: net.Socket,
  { url, username, password }: UpstreamProxy,
  host: string,
  port: number,
): Promise<net.Socket> {
  const { SocksClient } = (await import('socks')).default;
  const proxy = { host: url.hostname, port: targetOf(url)[1], type: 5 as const, userId: username, password };
  const destination = { host, port };
  const tunnel = await SocksClient.createConnection({
    proxy,
    command: 'connect',
    destination,
    existing_socket: socket,
  });
  return tunnel.socket;
}
