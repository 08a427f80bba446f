// The reasons for which a step is stopped from outside. None of them is the script's failure.
import { StepwrightError } from '../core/errors.ts';
import type { CancelReason } from '../storage/run-items.ts';

export class Stop extends StepwrightError {}

export class Cancelled extends Stop {
  readonly reason: CancelReason;

  constructor(reason: CancelReason, message: string) {
    super('Cancelled', message);
    this.reason = reason;
  }

  static byUser(): Cancelled {
    return new Cancelled('user_requested', 'The run was cancelled on request.');
  }
}

/** This process is leaving. The step commits nothing, and the run stays open. */
export class Paused extends Stop {
  constructor() {
    super('Paused', 'The run was paused.');
  }
}

export class LeaseLost extends Stop {
  constructor() {
    super('LeaseLost', 'Another process has taken over this run, or it was deleted. This process has stopped.');
  }
}

export class BrowserLost extends Stop {
  constructor(message: string) {
    super('BrowserLost', message);
  }
}
