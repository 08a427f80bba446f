import type { ModelSettings } from '../../agent/model.ts';
import type { BrowserSettings } from '../../browser/providers/launch.ts';
import type { Cipher } from '../../credentials/cipher.ts';
import type { Credentials } from '../../credentials/credential.ts';
import type { NetworkPolicy } from '../../network/policy.ts';
import type { RunEvent } from '../../storage/events.ts';
import type { Storage } from '../../storage/ports.ts';
import type { RunStore } from '../../storage/run-store.ts';
import type { Destination } from '../../workflow/model/destination.ts';
import type { Debugger } from '../scripts/debug.ts';

/** Tells a dead lease holder from a slow one, where the driver can. */
export interface Processes {
  self: string;
  stateOf(process: string): 'alive' | 'dead' | 'unknown';
}

/** What it takes to read runs, and to hold one. */
export interface Stores {
  storage: Storage;
  processes: Processes;
  /** How often a lease holder looks for a request to cancel. */
  cancelCheckMs: number;
  /** How long to wait for a lease that another process holds. */
  leaseWaitMs?: number;
  /** A run has notifications in the outbox. This must neither fail nor wait for a receiver. */
  onNotices?: ((runId: string) => Promise<void> | void) | undefined;
  /** Copies a run's downloads. It can be repeated. */
  deliver?: ((store: RunStore, destination: Destination) => Promise<void>) | undefined;
  /** Sees each event once it is stored. */
  onEvent?: ((event: RunEvent) => void) | undefined;
}

/** What it takes to start or resume a run. */
export interface RunServices extends Stores {
  cipher: Cipher;
  /** A branch's are `stored only`, so that one variable of the environment does not stand for every account. */
  credentialsOf(profile: string | undefined, which?: 'stored only'): Promise<Credentials>;
}

/** What it takes to run a step. */
export interface Services extends RunServices {
  policy: NetworkPolicy;
  browser: BrowserSettings;
  model: ModelSettings;
  debugger?: Debugger | undefined;
}
