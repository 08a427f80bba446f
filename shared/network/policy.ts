import type { LookupAddress } from 'node:dns';
import dns from 'node:dns/promises';
import net from 'node:net';
import ipaddr from 'ipaddr.js';
import { InputError, StepwrightError } from '../core/errors.ts';

export type Resolver = (host: string) => Promise<LookupAddress[]>;
export type Address = ipaddr.IPv4 | ipaddr.IPv6;
export type AllowedHost = { port?: number | undefined } & ({ name: string } | { range: [Address, number] });

export class RefusedAddressError extends StepwrightError {
  constructor(target: string, address: string, remedy: string) {
    const reason = target.startsWith(address) ? 'it is not a public address' : `${address} is not a public address`;
    super('RefusedAddressError', `The network policy refuses ${target}, because ${reason}. ${remedy}.`);
  }
}

/** Allows public addresses, and the private ones that the operator has listed. */
export class NetworkPolicy {
  readonly #allowedHosts: AllowedHost[];
  readonly #resolve: Resolver;

  constructor(allowHosts: string[], resolve: Resolver = (host) => dns.lookup(host, { all: true })) {
    this.#allowedHosts = allowHosts.map(parseAllowedHost);
    this.#resolve = resolve;
  }

  /** Returns the allowed addresses of `host`. Connect to these, because a second DNS lookup could return others. */
  async addressesOf(host: string, port: number): Promise<LookupAddress[]> {
    const name = canonicalHost(host) ?? host;
    const family = net.isIP(name);
    const found = family ? [{ address: name, family }] : await this.#resolve(name);
    const allowed = found.filter(({ address }) => this.#allows(name, ipaddr.process(withoutZone(address)), port));
    if (allowed.length > 0) return allowed;
    const target = hostAndPort(name, port);
    throw new RefusedAddressError(target, found[0]?.address ?? name, this.remedyFor(target));
  }

  protected remedyFor(target: string): string {
    return `To allow it, pass --allow-host ${target} or add it to STEPWRIGHT_ALLOW_HOSTS`;
  }

  /** A subclass can return false to block an address even though `entry` matches it. */
  protected mayAllow(_address: Address, _port: number, _entry: AllowedHost): boolean {
    return true;
  }

  #allows(name: string, address: Address, port: number): boolean {
    return (
      isPublic(address) ||
      this.#allowedHosts.some((entry) => {
        if (entry.port !== undefined && entry.port !== port) return false;
        if (!this.mayAllow(address, port, entry)) return false;
        if ('name' in entry) return entry.name === name;
        return entry.range[0].kind() === address.kind() && address.match(entry.range);
      })
    );
  }
}

/** Removes an IPv6 zone id, because ipaddr.js cannot parse all the forms that it can take. */
function withoutZone(address: string): string {
  return address.replace(/%.*/, '');
}

export function hostAndPort(host: string, port: number): string {
  return `${net.isIPv6(host) ? `[${host}]` : host}:${port}`;
}

const globalUnicast = ipaddr.parseCIDR('2000::/3');
const nat64 = ipaddr.parseCIDR('64:ff9b::/96');

function isPublic(address: Address): boolean {
  if (address.kind() === 'ipv4') return address.range() === 'unicast';
  // On an IPv6-only network, every IPv4 site is reached through this prefix.
  if (address.match(nat64)) return isPublic(ipaddr.fromByteArray(address.toByteArray().slice(12)));
  return address.range() === 'unicast' && address.match(globalUnicast);
}

/** Normalizes a host as a URL parser does, which turns 0x7f.1 into 127.0.0.1. */
function canonicalHost(host: string): string | undefined {
  return URL.parse(`http://${net.isIPv6(host) ? `[${host}]` : host}`)?.hostname.replace(/^\[|\]$|\.$/g, '');
}

export function parseAllowedHost(input: string): AllowedHost {
  // ipaddr.js alone would read 192.168/16 as 192.0.0.168/16, and 010.0.0.0/8 as 8.0.0.0/8.
  if (net.isIP(input.split('/')[0] ?? '') && ipaddr.isValidCIDR(input)) return { range: ipaddr.parseCIDR(input) };
  const [, host = input, portText] = /^(\[.+\]|[^:]+):(\d{1,5})$/.exec(input) ?? [];
  const port = portText === undefined ? undefined : Number(portText);
  const name = net.isIPv6(host) || /^(\[[\da-f:.]+\]|[^\s:/\\*@?#]+)$/i.test(host) ? canonicalHost(host) : undefined;
  if (!name || port === 0 || (port ?? 0) > 65_535) {
    throw new InputError(`Cannot allow "${input}". Write HOST, HOST:PORT or a range such as 10.0.0.0/8.`);
  }
  if (!net.isIP(name)) return { name, port };
  const address = ipaddr.process(name);
  return { range: [address, address.kind() === 'ipv4' ? 32 : 128], port };
}
