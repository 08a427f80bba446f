// Whoever runs or deploys gives each remote browser a name and an address. A workflow knows only the name.
import { InputError } from '../../../core/errors.ts';
import { CdpService } from './cdp-service.ts';
import type { BrowserService } from './service.ts';

/** The runtime's way to read the setting that `browserVariable` names. Undefined if it is not set. */
export type BrowserAddresses = (name: string) => Promise<string | undefined>;

export const agentCorePrefix = 'agentcore:';

export function browserVariable(name: string): string {
  return `STEPWRIGHT_BROWSER_${name.toUpperCase().replaceAll('-', '_')}`;
}

export function browserNamesIn(environment: NodeJS.ProcessEnv): string[] {
  const prefix = browserVariable('');
  const variables = Object.keys(environment).filter((name) => name.startsWith(prefix) && environment[name]);
  return variables.map((variable) => variable.slice(prefix.length).toLowerCase()).sort();
}

export function addressesIn(environment: NodeJS.ProcessEnv): BrowserAddresses {
  return async (name) => environment[browserVariable(name)];
}

export async function serviceNamed(name: string, addresses: BrowserAddresses | undefined): Promise<BrowserService> {
  const [variable, address] = [browserVariable(name), (await addresses?.(name))?.trim()];
  if (!address)
    throw new InputError(
      `No browser is named "${name}" here. Set ${variable} to its address, or in a stack add it to the construct's browsers.`,
    );
  // The AWS SDK is slow to load.
  if (new RegExp(`^${agentCorePrefix}[\\w.-]+$`).test(address))
    return new (await import('./agentcore-service.ts')).AgentCoreService(address.slice(agentCorePrefix.length));
  const url = URL.parse(address);
  if (url && /^(https?|wss?):$/.test(url.protocol)) return new CdpService(url);
  // The value is not quoted, because it may hold a key.
  throw new InputError(
    `${variable} is not a browser's address. It must begin with ws://, wss://, http:// or https://, or be ${agentCorePrefix}BROWSER_ID.`,
  );
}
