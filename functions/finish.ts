import type { EventBridgeEvent, ScheduledEvent } from 'aws-lambda';
import type { RunSummary } from '../shared/contract/run.ts';
import type { Stores } from '../shared/engine/state/services.ts';
import { summaryOf } from '../shared/runs/lifecycle/record.ts';
import { wipeOverdueRuns } from '../shared/runs/lifecycle/retention.ts';
import { sendNotifications, type NotificationServices } from '../shared/runs/notifications/notify.ts';
import { stackBrowserAddresses } from '../shared/runtime/aws/browser-addresses.ts';
import { Bus } from '../shared/runtime/aws/bus.ts';
import { longRetries, shortRetries } from '../shared/runtime/aws/clients.ts';
import { closeRun, sweep, type EndedExecution } from '../shared/runtime/aws/close.ts';
import { deliverToBucket } from '../shared/runtime/aws/delivery.ts';
import { setting } from '../shared/runtime/aws/function-settings.ts';
import type { ClosePayload, MachineState, NotifyPayload } from '../shared/runtime/aws/machine-state.ts';
import { StackSecrets } from '../shared/runtime/aws/secrets.ts';
import { StepFunctions } from '../shared/runtime/aws/step-functions.ts';
import { stackStores } from '../shared/runtime/aws/stores.ts';
import { RunStore } from '../shared/storage/run-store.ts';
import { logger, publishMetrics, withLogging } from './observability.ts';
import { policy } from './policy.ts';

type StatusChange = EventBridgeEvent<
  'Step Functions Execution Status Change',
  { executionArn: string; status: string; input: string | null; error?: string | null; cause?: string | null }
>;

const [secrets, bus] = [new StackSecrets(shortRetries, setting('stack')), new Bus(shortRetries, setting('stack'))];
const stores: Stores = {
  ...stackStores(longRetries, { table: setting('table'), bucket: setting('bucket') }, 'finish'),
  async deliver(store, destination) {
    if ('folder' in destination) throw new Error('A stack cannot deliver to a folder. Deliver to s3://bucket/prefix.');
    await deliverToBucket(shortRetries, store, destination, "Add it to the construct's buckets.");
  },
  browserAddresses: stackBrowserAddresses(shortRetries),
  readCipher: () => secrets.cipher({ mayCreate: false }),
};
const machines = new StepFunctions(longRetries);
const notificationServices: NotificationServices = {
  storage: stores.storage,
  policy,
  credentialsOf: (name) => secrets.credentialsOf(name),
  sendToBus: (notification) => bus.send(notification),
  onFailure: (message) => logger.warn(message),
};

/** The state machine that called ends in its Fail state if `failed` is true. */
export const handler = withLogging(
  async (event: ClosePayload | NotifyPayload | StatusChange | ScheduledEvent): Promise<{ failed: boolean }> => {
    if ('state' in event) {
      const { run, error } = event.state;
      await close({ run, execution: event.execution, error: error?.Error, cause: error?.Cause });
      const item = await new RunStore(stores.storage, run).findRun();
      return { failed: error !== undefined || (item !== undefined && summaryOf(item).ok === false) };
    }
    if ('notify' in event) await sendNotifications(notificationServices, event.notify);
    else if (event['detail-type'] === 'Scheduled Event') await sweepAndWipe();
    else await closeOnStatusChange(event.detail);
    return { failed: false };
  },
);

async function close(ended: EndedExecution): Promise<void> {
  logger.appendKeys({ run: ended.run });
  // The wait is long enough for a live runner to stop, and for a dead runner's lease to expire.
  const closed = await closeRun({ ...stores, leaseWaitMs: 90_000 }, machines, ended);
  if (!closed) return;
  report(closed);
  // The run stays closed if sending fails, and the sweep sends the notifications later.
  await sendNotifications(notificationServices, closed.id).catch((error: unknown) =>
    logger.warn('Sending notifications failed. The next sweep retries them.', { error }),
  );
}

async function closeOnStatusChange({
  executionArn,
  status,
  input,
  error,
  cause,
}: StatusChange['detail']): Promise<void> {
  // Anyone can start an execution from the console, with any input.
  const { run } = (JSON.parse(input ?? '{}') ?? {}) as Partial<MachineState>;
  if (typeof run !== 'string') return;
  const wasAborted = status === 'ABORTED';
  await close({ run, execution: executionArn, wasAborted, error: error ?? status, cause: cause ?? undefined });
}

async function sweepAndWipe(): Promise<void> {
  for await (const outcome of sweep(stores, machines)) {
    if (outcome instanceof Error) logger.warn('Checking a run failed. The next sweep retries it.', { error: outcome });
    else report(outcome);
  }
  const [warnings] = await Promise.all([wipeOverdueRuns(stores), sendNotifications(notificationServices)]);
  for (const warning of warnings) logger.warn(warning);
}

function report({ id: run, workflow, status, ok, reason, outcome, createdAt, endedAt, isRehearsal }: RunSummary): void {
  logger.info(`A ${isRehearsal ? 'rehearsal' : 'run'} has ended.`, { run, workflow, status, reason, outcome });
  if (isRehearsal) return publishMetrics({ Rehearsals: 1, RehearsalFailures: Number(!ok) }, {}, { run, workflow });
  const RunDuration = Date.parse(endedAt ?? createdAt) - Date.parse(createdAt);
  publishMetrics({ Runs: 1, RunFailures: Number(!ok) }, { RunDuration }, { run, workflow });
}
