import type { BrowserSettings } from '../browser/launch.ts';
import type { Cipher } from '../credentials/cipher.ts';
import type { Credentials } from '../credentials/credential.ts';
import type { NetworkPolicy } from '../network/policy.ts';
import type { RunEvent } from '../storage/events.ts';
import type { Storage } from '../storage/ports.ts';

/** Tells a dead lease holder from a slow one, where the driver can. */
export interface Processes {
  self: string;
  stateOf(process: string): 'alive' | 'dead' | 'unknown';
}

/** What a driver gives the engine. */
export interface Services {
  storage: Storage;
  cipher: Cipher;
  credentialsOf(profile: string | undefined): Promise<Credentials>;
  processes: Processes;
  /** How often a lease holder looks for a request to cancel. */
  cancelCheckMs: number;
  policy: NetworkPolicy;
  browser: BrowserSettings;
  /** Sees each event once it is stored. */
  onEvent?: ((event: RunEvent) => void) | undefined;
}
