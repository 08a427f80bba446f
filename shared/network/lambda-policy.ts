import ipaddr from 'ipaddr.js';
import { InputError } from '../core/errors.ts';
import { NetworkPolicy, parseAllowedHost, type Address, type AllowedHost, type Resolver } from './policy.ts';

const ipv6Metadata = ipaddr.parseCIDR('fd00:ec2::/32');

/** Adds rules for Lambda, where local addresses expose the role's credentials and the events of other invocations. */
export class LambdaPolicy extends NetworkPolicy {
  readonly #runtimeApiPort: number;

  /** `runtimeApi` is HOST:PORT. */
  constructor(allowHosts: string[], runtimeApi: string, resolve?: Resolver) {
    super(allowHosts, resolve);
    this.#runtimeApiPort = Number(runtimeApi.split(':').at(-1));
  }

  protected override remedyFor(target: string): string {
    return `To allow it, add ${target} to the construct's allowHosts. A link-local address can never be allowed`;
  }

  protected override mayAllow(address: Address, port: number, entry: AllowedHost): boolean {
    return isAllowable(address, entry) && !(isThisMachine(address) && port === this.#runtimeApiPort);
  }
}

/** Rejects an `allowHosts` entry that would have no effect, so that the deployment fails instead of a later run. */
export function checkLambdaAllowedHost(input: string): void {
  const entry = parseAllowedHost(input);
  const named = 'range' in entry ? entry.range[0] : entry.name === 'localhost' && ipaddr.parse('127.0.0.1');
  const isEverything = 'range' in entry && entry.range[1] === 0;
  if (!named || isEverything || isAllowable(named, entry)) return;
  const remedy = isThisMachine(named) ? 'Name one HOST:PORT.' : 'Link-local addresses can never be allowed.';
  throw new InputError(`Cannot allow "${input}" on Lambda. ${remedy}`);
}

function isAllowable(address: Address, { port }: AllowedHost): boolean {
  if (address.range() === 'linkLocal' || (address.kind() === 'ipv6' && address.match(ipv6Metadata))) return false;
  return !isThisMachine(address) || port !== undefined;
}

function isThisMachine(address: Address): boolean {
  return ['loopback', 'unspecified'].includes(address.range());
}
