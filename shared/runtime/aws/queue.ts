import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { connect, type RetryPolicy } from './clients.ts';
import type { Wake } from './machine-state.ts';

/** Each message wakes a runner. One that is lost or doubled does no harm, because the work itself is in the mailbox. */
export class WakeQueue {
  readonly #client: SQSClient;
  readonly #url: string;

  constructor(connection: RetryPolicy, url: string) {
    // Otherwise the host in the queue's URL would override a configured endpoint.
    this.#client = connect(SQSClient, connection, { useQueueUrlAsEndpoint: false });
    this.#url = url;
  }

  async send(wake: Wake): Promise<void> {
    await this.#client.send(new SendMessageCommand({ QueueUrl: this.#url, MessageBody: JSON.stringify(wake) }));
  }
}
