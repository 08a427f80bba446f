// Closes a run once its execution has ended, whether that succeeded, failed or was stopped.
import type { RunSummary } from '../../contract/run.ts';
import { asError, ignoreNamed } from '../../core/errors.ts';
import { cutText } from '../../core/text.ts';
import { Lease } from '../../engine/state/lease.ts';
import type { Stores } from '../../engine/state/services.ts';
import { endAsRequested, mustRunFinally } from '../../runs/lifecycle/cancel.ts';
import { finishRun } from '../../runs/lifecycle/finish.ts';
import { summaryOf } from '../../runs/lifecycle/record.ts';
import { joinLock, RunLock } from '../../runs/queue/lock.ts';
import type { StopRequest } from '../../storage/flow-items.ts';
import { openExecutions, type OpenExecution } from '../../storage/open-executions.ts';
import { RunStore } from '../../storage/run-store.ts';
import {
  finallyExecutionAfter,
  isFinallyExecution,
  startExecution,
  startFinally,
  startLockHolder,
  wakeAnswered,
} from './executions.ts';
import type { StepFunctions } from './step-functions.ts';

/** A run is stored before its execution starts, and a caller that died between the two may try again. */
const startGraceMs = 15 * 60_000;

export interface EndedExecution {
  run: string;
  execution: string;
  /** True if someone stopped the execution. */
  wasAborted?: boolean;
  error?: string;
  cause?: string;
}

/** Returns the run's summary if this call closed it. Only the run's lead execution can close it. */
export async function closeRun(
  stores: Stores,
  machines: StepFunctions,
  ended: EndedExecution,
): Promise<RunSummary | undefined> {
  const store = new RunStore(stores.storage, ended.run);
  const { execution } = ended;
  let closed: RunSummary | undefined;
  const [flow, run] = await Promise.all([store.findFlow(), store.findRun()]);
  // An earlier call may have died before it started the execution for `finally`.
  if (flow?.execution === finallyExecutionAfter(execution, store.id)) await startExecution(machines, store);
  if (run && flow?.execution === execution) {
    // Stopping an execution does not stop its runner, so this stores a stop request for the runner.
    await store.updateFlow({ set: stopRequestFor(ended) }, [
      { field: 'execution', equals: execution },
      ...['ending', 'closing', 'cancelRequested', 'fault'].map((field) => ({ field, exists: false })),
    ]);
    // The runner is also stopped if it is still in `finally` when the execution for `finally` has ended.
    if (flow.closing && isFinallyExecution(execution))
      await store.updateFlow({ set: { fault: 'Its execution has ended.' } }, [{ field: 'closing', exists: true }]);
    const continuesInFinally =
      !isFinallyExecution(execution) &&
      mustRunFinally(run, flow) &&
      (await machineExists(startFinally(stores, machines, store, execution)));
    if (!continuesInFinally)
      closed = await closeNow(stores, store, [execution, finallyExecutionAfter(execution, store.id)]);
  }
  if (run?.lock) await machineExists(startLockHolder(stores, machines, run.lock.id));
  await openExecutions(stores.storage).delete(execution);
  return closed;
}

/** Awaits the start of an execution, and returns false if its state machine has been deleted. */
async function machineExists(starting: Promise<void>): Promise<boolean> {
  return (await starting.then(() => true, ignoreNamed('StateMachineDoesNotExist'))) ?? false;
}

async function closeNow(stores: Stores, store: RunStore, executions: string[]): Promise<RunSummary | undefined> {
  await using lease = await Lease.take(store, stores);
  if (!executions.includes(lease.flow.execution ?? '')) return undefined;

  await endAsRequested(lease);
  const closed = summaryOf(await finishRun(stores, lease));
  await lease.apply({ execution: undefined, token: undefined, taskSeq: undefined, taskFrom: undefined });
  return closed;
}

function stopRequestFor({ wasAborted, error, cause }: EndedExecution): StopRequest {
  if (wasAborted) return { cancelRequested: true };
  const detail = cutText([error, cause].filter(Boolean).join(': '), 800) || 'it gave no reason';
  return { fault: `The run's execution ended before the run did (${detail}). Continue with "resume --from NODE".` };
}

/**
 * The sweep runs on a schedule and checks every open execution, because status events from Step Functions can be lost.
 * It yields each run that it closes. It yields errors too, so that one run's failure does not stop the rest.
 */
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
  const store = new RunStore(stores.storage, run);
  const item = await store.findRun();
  if (item?.status === 'queued' && item.lock && !(await store.flow()).cancelRequested) {
    // The process that should have started the run may have died. If its machine is gone, it is closed below.
    await joinLock(stores, item);
    if (await machineExists(startLockHolder(stores, machines, item.lock.id))) return undefined;
    if ((await new RunLock(stores, item.lock.id).advance()) !== run) return undefined;
  }
  const found = await machines.describe(execution);
  // The process that stored an answer may have died before it told the state machine.
  if (found?.status === 'RUNNING') await wakeAnswered(store, machines);
  if (found?.status === 'RUNNING' || (!found && stores.storage.clock.now() - openedAt < startGraceMs)) return undefined;
  const { status, error, cause } = found ?? { cause: 'it never started, or its workflow was removed from the stack' };
  return closeRun(stores, machines, { run, execution, wasAborted: status === 'ABORTED', error, cause });
}
