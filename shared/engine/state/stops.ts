// The reasons for which a step is stopped from outside. None of them is the script's failure.
import { Stop } from '../../core/errors.ts';
import { errorAt, type CancelReason, type Ending, type FlowItem } from '../../storage/run-items.ts';
import { formatDuration } from '../../workflow/model/duration.ts';
import type { Workflow } from '../../workflow/model/graph.ts';

export class Cancelled extends Stop {
  readonly reason: CancelReason;

  constructor(reason: CancelReason, message: string) {
    super('Cancelled', message);
    this.reason = reason;
  }
}

export function timedOut({ timeoutMs }: Workflow): Cancelled {
  return new Cancelled(
    'timeout',
    `The run passed its time limit of ${formatDuration(timeoutMs)}. Raise the workflow's timeout.`,
  );
}

/** Someone has marked the flow's item, to say how the flow must end. */
export class Marked extends Stop {
  readonly ending: Ending;

  private constructor(name: string, message: string, ending: Ending) {
    super(name, message);
    this.ending = ending;
  }

  static on({ cancelRequested, fault, node }: FlowItem): Marked | undefined {
    if (cancelRequested) {
      const ending: Ending = { status: 'cancelled', reason: 'user_requested', error: null };
      return new Marked('Cancelled', 'The run was cancelled on request.', ending);
    }
    if (fault === undefined) return undefined;
    const error = errorAt(node, 'StackError', fault);
    return new Marked(error.name, fault, { status: 'failed', reason: 'internal', error });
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
