import type { Cipher } from '../core/cipher.ts';
import type { Profiles } from '../credentials/profiles.ts';
import type { Stores } from '../engine/state/services.ts';
import type { RunStore } from '../storage/run-store.ts';

/** Where runs are stored and executed: this machine, or a deployed stack. */
export interface Runtime {
  readonly stores: Stores;
  readonly profiles: Profiles;
  /** The operator's own credentials, which no run can name. */
  readonly operator: Profiles;
  /** How often to poll for a run's status and events. */
  readonly pollMs: number;
  cipher(): Promise<Cipher>;
  /** Returns once the request is stored. The run ends a moment later. */
  cancel(store: RunStore): Promise<void>;
  /** Throws if the run is still running. */
  delete(store: RunStore): Promise<void>;
  /** True for an open run that nothing is running. It waits for `resume` or `cancel`. */
  isAbandoned(store: RunStore): Promise<boolean>;
  /** Withdraws the questions whose page has died with its process. */
  withdrawLostQuestions(store: RunStore): Promise<void>;
}
