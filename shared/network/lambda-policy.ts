import ipaddr from 'ipaddr.js';
import { InputError } from '../core/errors.ts';
import { NetworkPolicy, readAllowance, type Address, type Allowance, type Resolver } from './policy.ts';

const ipv6Metadata = ipaddr.parseCIDR('fd00:ec2::/32');

/** On Lambda the machine's own addresses give out the role's keys and other invocations' events. */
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

  protected override mayOpen(address: Address, port: number, allowance: Allowance): boolean {
    return canEverOpen(address, allowance) && !(isThisMachine(address) && port === this.#runtimeApiPort);
  }
}

/** So that an entry which would have no effect fails the deploy, and not a run. */
export function checkLambdaAllowance(written: string): void {
  const allowance = readAllowance(written);
  const named = 'range' in allowance ? allowance.range[0] : allowance.name === 'localhost' && ipaddr.parse('127.0.0.1');
  const isEverything = 'range' in allowance && allowance.range[1] === 0;
  if (!named || isEverything || canEverOpen(named, allowance)) return;
  const remedy = isThisMachine(named) ? 'Name one HOST:PORT.' : 'Link-local addresses can never be allowed.';
  throw new InputError(`Cannot allow "${written}" on Lambda. ${remedy}`);
}

function canEverOpen(address: Address, { port }: Allowance): boolean {
  if (address.range() === 'linkLocal' || (address.kind() === 'ipv6' && address.match(ipv6Metadata))) return false;
  return !isThisMachine(address) || port !== undefined;
}

function isThisMachine(address: Address): boolean {
  return ['loopback', 'unspecified'].includes(address.range());
}
