// Closes the run of an execution that has ended, however it did.
import { asError } from '../core/errors.ts';
import { cutText } from '../core/text.ts';
import { Lease } from '../engine/lease.ts';
import type { Stores } from '../engine/services.ts';
import { endAsMarked } from '../runs/cancel.ts';
import { finishRun } from '../runs/finish.ts';
import { hasEnded, summaryOf, type RunSummary } from '../runs/record.ts';
import { openExecutions, type OpenExecution } from '../storage/open-executions.ts';
import type { FlowItem } from '../storage/run-items.ts';
import { RunStore } from '../storage/run-store.ts';
import { wakeAnswered } from './answers.ts';
import type { StepFunctions } from './step-functions.ts';

/** A run is stored before its execution starts, and a caller that died between the two may try again. */
const startGraceMs = 15 * 60_000;

export interface Ended {
  run: string;
  execution: string;
  /** Someone stopped it. */
  wasAborted?: boolean;
  error?: string | undefined;
  cause?: string | undefined;
}

/** The run, if this call closed it. Any execution but the run's lead changes nothing. */
export async function closeRun(stores: Stores, ended: Ended): Promise<RunSummary | undefined> {
  const store = new RunStore(stores.storage, ended.run);
  const { execution } = ended;
  let closed: RunSummary | undefined;
  if ((await store.findFlow())?.execution === execution && (await store.findRun())) {
    // A runner may still be at work, since stopping an execution does not stop it. It stops when it sees the mark.
    await store.updateFlow({ set: markFor(ended) }, [
      { field: 'execution', equals: execution },
      ...['ending', 'cancelRequested', 'fault'].map((field) => ({ field, exists: false })),
    ]);
    await using lease = await Lease.take(store, stores);
    if (lease.flow.execution === execution) {
      await endAsMarked(store, lease);
      if (!hasEnded(await store.run())) closed = summaryOf(await finishRun(stores, store, lease));
      await lease.update({ execution: undefined, token: undefined, taskSeq: undefined, taskFrom: undefined });
    }
  }
  await openExecutions(stores.storage).delete(execution);
  return closed;
}

function markFor({ wasAborted, error, cause }: Ended): Partial<FlowItem> {
  if (wasAborted) return { cancelRequested: true };
  const detail = cutText([error, cause].filter(Boolean).join(': '), 800) || 'it gave no reason';
  return { fault: `The run's execution ended before the run did (${detail}). Go on with "resume --from NODE".` };
}

/** Status events are best effort, so this asks after every open run. One run's trouble does not keep it from the rest. */
export async function* sweep(stores: Stores, machines: StepFunctions): AsyncGenerator<RunSummary | Error> {
  for (const { sort: execution, item } of await openExecutions(stores.storage).query()) {
    const outcome = await sweepOne(stores, machines, execution, item).catch(asError);
    if (outcome) yield outcome;
  }
}

async function sweepOne(
  stores: Stores,
  machines: StepFunctions,
  execution: string,
  { run, openedAt }: OpenExecution,
): Promise<RunSummary | undefined> {
  const found = await machines.describe(execution);
  // Whoever answered may have died before it could tell the machine.
  if (found?.status === 'RUNNING') await wakeAnswered(new RunStore(stores.storage, run), machines);
  if (found?.status === 'RUNNING' || (!found && Date.now() - openedAt < startGraceMs)) return undefined;
  const { status, error, cause } = found ?? { cause: 'it never started, or its workflow was removed from the stack' };
  return closeRun(stores, { run, execution, wasAborted: status === 'ABORTED', error, cause });
}
