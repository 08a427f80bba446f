// The reasons for which a step is stopped from outside. None of them is the script's failure.
import { errorAt, type CancelReason, type Ending } from '../../contract/stored-run.ts';
import { formatDuration } from '../../core/duration.ts';
import { Stop } from '../../core/errors.ts';
import type { FlowItem } from '../../storage/flow-items.ts';
import type { Workflow } from '../../workflow/model/graph.ts';

/** The flow has used up its steps or its time. */
export class OverBudget extends Stop {
  readonly reason: CancelReason;

  constructor(reason: CancelReason, message: string) {
    super('Cancelled', message);
    this.reason = reason;
  }
}

export function timedOut({ timeoutMs }: Workflow): OverBudget {
  const limit = formatDuration(timeoutMs);
  return new OverBudget('timeout', `The run passed its time limit of ${limit}. Raise the workflow's timeout.`);
}

/** Another process has written a `StopRequest` to the flow's item. */
export class StopRequested extends Stop {
  readonly ending: Ending;

  private constructor(name: string, message: string, ending: Ending) {
    super(name, message);
    this.ending = ending;
  }

  static on({ cancelRequested, fault, node }: FlowItem): StopRequested | undefined {
    if (cancelRequested) {
      const ending: Ending = { status: 'cancelled', reason: 'user_requested', error: null };
      return new StopRequested('Cancelled', 'The run was cancelled on request.', ending);
    }
    if (fault === undefined) return undefined;
    const error = errorAt(node, 'StackError', fault);
    return new StopRequested(error.name, fault, { status: 'failed', reason: 'internal', error });
  }
}

/** This process is about to exit. The step commits nothing, and the run stays open. */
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

/** Another run has taken an item's key since the item began. */
export class KeyTaken extends Stop {
  constructor(key: string) {
    super('KeyTaken', `Another run has taken the key "${key}".`);
  }
}

export class BrowserLost extends Stop {
  constructor(message: string) {
    super('BrowserLost', message);
  }
}
