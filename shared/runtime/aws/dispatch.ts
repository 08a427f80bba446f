import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { StepwrightError } from '../../core/errors.ts';
import { flowItems } from '../../storage/flow-items.ts';
import type { Clause, Records, Storage } from '../../storage/ports.ts';
import { connect, type RetryPolicy } from './clients.ts';
import { runClosedError, type Task, type WakeMessage } from './machine-state.ts';

/** Each message wakes a runner. A lost or duplicate message is harmless, because the task is in the mailbox. */
export class WakeQueue {
  readonly #client: SQSClient;
  readonly #url: string;

  constructor(retries: RetryPolicy, url: string) {
    // Otherwise the host in the queue's URL would override a configured endpoint.
    this.#client = connect(SQSClient, retries, { useQueueUrlAsEndpoint: false });
    this.#url = url;
  }

  async send(wake: WakeMessage): Promise<void> {
    await this.#client.send(new SendMessageCommand({ QueueUrl: this.#url, MessageBody: JSON.stringify(wake) }));
  }
}

/** Puts a task in its flow's mailbox. Returns true if no runner held the flow, so that one had to be woken. */
export async function dispatch(
  { records, clock }: Omit<Storage, 'blobs'>,
  queue: WakeQueue,
  task: Task,
): Promise<boolean> {
  const { state, token, version } = task;
  const { run, flow, lead, seq, since } = state;
  const isNotStale: Clause = {
    anyOf: [
      { field: 'taskSeq', exists: false },
      { field: 'taskSeq', below: seq + 1 },
    ],
  };
  // The lease is read from this write's result. With an earlier read, the runner could leave in between.
  const item = await flowItems(records, run).update(
    flow,
    { set: { token, taskSeq: seq, taskFrom: { since, version, joined: state.joined && state.branches?.at(-1) } } },
    [{ field: 'execution', equals: lead }, isNotStale],
  );
  if (!item) throw new StepwrightError(runClosedError, `The run ${run} is closed, or has continued without this task.`);
  if ((item.leaseUntil ?? 0) > clock.now()) return false;
  await queue.send({ run, flow });
  return true;
}

/** Stores the token for the process that will answer. If the answer came first, this throws to end the wait. */
export async function awaitAnswer(records: Records, { state: { run, flow, lead }, token }: Task): Promise<void> {
  const item = await flowItems(records, run).update(flow, { set: { askToken: token } }, [
    { field: 'execution', equals: lead },
  ]);
  const question = item?.pause && 'until' in item.pause ? item.pause.question : undefined;
  if (!question || question.id === item?.answered)
    throw new StepwrightError('NotAsking', 'The question is no longer open.');
}
