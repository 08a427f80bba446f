// What a runtime gives the engine. Each interface adds to the one before.
import type { ModelSettings } from '../../agent/model.ts';
import type { BrowserSettings } from '../../browser/providers/launch.ts';
import type { BrowserAddresses } from '../../browser/providers/remote/names.ts';
import type { RunEvent } from '../../contract/events.ts';
import type { StepError } from '../../contract/run.ts';
import type { Cipher } from '../../core/cipher.ts';
import type { JsonObject } from '../../core/json.ts';
import type { Credentials } from '../../credentials/credential.ts';
import type { NetworkPolicy } from '../../network/policy.ts';
import type { Storage } from '../../storage/ports.ts';
import type { RunStore } from '../../storage/run-store.ts';
import type { Bundle } from '../../workflow/bundle/bundle.ts';
import type { Destination } from '../../workflow/model/destination.ts';
import type { Harness } from './harness.ts';

/** Tells a dead lease holder from a slow one, where the runtime can. */
export interface Processes {
  self: string;
  stateOf(process: string): 'alive' | 'dead' | 'unknown';
}

export interface LeaseTimings {
  /** How long a lease lasts after a write, and how old it gets before its holder renews it. */
  lastsMs: number;
  renewMs: number;
  /** How often the holder reads the flow's item, which is how it learns of a request to cancel. */
  refreshMs: number;
}

export const defaultLeaseTimings: LeaseTimings = { lastsMs: 30_000, renewMs: 5000, refreshMs: 1000 };

/** How often a watched page is published at most, and how often its input and its screen are looked for. */
export interface LiveTimings {
  frameMs: number;
  inputMs: number;
}

/** Enough to read runs, and to hold and close one. */
export interface Stores {
  storage: Storage;
  processes: Processes;
  leaseTimings: LeaseTimings;
  live: LiveTimings;
  /** The address of the console, to which a notification links. */
  consoleUrl?: string | undefined;
  /** Absent in a process that may not read them. It leaves remote sessions for the sweep to end. */
  browserAddresses?: BrowserAddresses | undefined;
  /** How long to wait for a lease that another process holds. */
  leaseWaitMs?: number;
  /** Called when a run has put notifications in the outbox. It must neither fail nor wait for a receiver. */
  onNotifications?: (runId: string) => Promise<void> | void;
  /** Copies a run's downloads. It must be safe to repeat. */
  deliver?: (store: RunStore, destination: Destination) => Promise<void>;
  /** Goes with `deliver`, whose destination may name a sealed value of the session. */
  readCipher?: () => Promise<Cipher>;
  /** Called with each event once it is stored. */
  onEvent?: (event: RunEvent) => void;
}

/** Enough to start or resume a run. */
export interface RunServices extends Stores {
  cipher: Cipher;
  /** A branch's are `stored only`, so that one environment variable does not stand in for every account. */
  credentialsOf(profile: string | undefined, which?: 'stored only'): Promise<Credentials>;
}

/** Enough to run a step. */
export interface Services extends RunServices {
  policy: NetworkPolicy;
  browser: BrowserSettings;
  model: ModelSettings;
  debugger?: Debugger;
  harness?: Harness | undefined;
}

export interface Debugger {
  /** The run waits for this. `again` runs the node again, and `onward` handles the failure as usual. */
  pause(paused: PausedStep): Promise<'again' | 'onward'>;
}

/** A step whose script has failed, held for a person or a coding agent to inspect. */
export interface PausedStep {
  error: StepError;
  args: JsonObject | undefined;
  signal: AbortSignal;
  /** The node's `once` key, if the step has acted under it. Choosing `again` frees the key, so ask first. */
  keyAtRisk(): string | undefined;
  snapshot(): Promise<string>;
  /** A PNG of the page, with its credentials covered. */
  screenshot(): Promise<Buffer>;
  /** Runs an expression, or statements, as the body of a page script. Returns its value or its error as text. */
  run(code: string): Promise<{ text: string; hasFailed: boolean }>;
  /** The rest of the run uses these files. */
  useFiles(bundle: Bundle): Promise<void>;
}
