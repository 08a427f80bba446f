import type { RunRecord } from '../../shared/contract/run.ts';
import { hasEnded } from '../../shared/contract/stored-run.ts';
import { inParallel } from '../../shared/core/async.ts';
import { asError } from '../../shared/core/errors.ts';
import { followEvents } from '../../shared/runs/lifecycle/follow.ts';
import { readRecord } from '../../shared/runs/lifecycle/record.ts';
import { functionName } from '../../shared/runtime/aws/names.ts';
import { Stack } from '../../shared/runtime/aws/stack.ts';
import { openExecutions } from '../../shared/storage/open-executions.ts';
import type { Bundle } from '../../shared/workflow/bundle/bundle.ts';
import {
  checkModel,
  describeTrial,
  canWriteAndRead,
  remoteChecks,
  runChecks,
  trialRequest,
  trialWorkflow,
} from '../checks.ts';
import type { JsonOption } from '../terminal.ts';

/** The other Lambda functions need some concurrency too, so runners must not take all of it. */
const spareSlots = 3;
const trialMs = 150_000;

export async function doctor(flags: JsonOption & { stack: string }): Promise<number> {
  const stack = await Stack.open(flags.stack);
  const checks = { workflows, stores, profiles, quotas, runner, model };
  const ofStack = Object.entries(checks).map(([name, check]) => [name, () => check(stack)] as const);
  const remote = remoteChecks(stack.deployment.browsers ?? [], (bundle) => runTrial(stack, bundle));
  return runChecks({ ...Object.fromEntries(ofStack), ...remote }, flags);
}

async function workflows(stack: Stack): Promise<string> {
  const names = await stack.workflowNames();
  for (const name of names) await stack.bundleOf(name);
  return names.join(', ');
}

async function stores({ stores: { storage }, deployment: { table, bucket } }: Stack): Promise<string> {
  if (await canWriteAndRead(storage)) return `wrote and read a record in ${table} and a file in ${bucket}`;
  throw new Error(
    `A test record or file could not be read back. Check whether something else writes to ${table} or ${bucket}.`,
  );
}

async function profiles({ profiles: secrets }: Stack): Promise<string> {
  await secrets.cipher({ mayCreate: true });
  const listed = await inParallel(await secrets.names(), (name) => secrets.get(name));
  return `${listed.filter(Boolean).length} stored, and each can be read, as can the stack's key`;
}

async function quotas(stack: Stack): Promise<string> {
  const { maxRunners } = stack.deployment;
  const [slots, open] = await Promise.all([
    stack.functions.unreservedConcurrency(),
    openExecutions(stack.stores.storage).query(),
  ]);
  const room = slots - spareSlots;
  const found = `Lambda allows ${slots} invocations at once, and maxRunners is ${maxRunners}`;
  const askAws = 'ask for more "Concurrent executions" of Lambda in the Service Quotas console';
  if (maxRunners > room) {
    throw new Error(`${found}. The other functions need ${spareSlots}. Lower maxRunners, or ${askAws}.`);
  }
  if (open.length <= maxRunners) return found;
  const remedy = room >= open.length ? 'raise maxRunners' : `${askAws}, then raise maxRunners`;
  return `${found}. ${open.length} runs are open, so some are waiting. To run more at once, ${remedy}.`;
}

async function runner(stack: Stack): Promise<string> {
  const { stack: name } = stack.deployment;
  const log = `See the log of the function ${functionName(name, 'runner')}.`;
  const record = await runTrial(stack, trialWorkflow);
  if (!hasEnded(record)) {
    throw new Error(`A trial run did not end in ${trialMs / 1000} s. Every runner is busy, or none can start. ${log}`);
  }
  try {
    return `${describeTrial(record)}, through Step Functions and Lambda`;
  } catch (cause) {
    const remedy = 'Deploy again with the newest Stepwright, and with runnerMemoryMb at its default.';
    throw new Error(`${asError(cause).message}\n${log} ${remedy}`, { cause });
  }
}

function model(stack: Stack): Promise<string> {
  return checkModel(stack.deployment.model, (bundle) => runTrial(stack, bundle));
}

async function runTrial(stack: Stack, bundle: Bundle): Promise<RunRecord> {
  const [machine] = await stack.catalogue();
  const store = await stack.start(bundle, trialRequest, machine?.name);
  await Array.fromAsync(followEvents(stack, store, 0, AbortSignal.timeout(trialMs)));
  const record = await readRecord(store);
  await (hasEnded(record) ? stack.delete(store) : stack.cancel(store));
  return record;
}
