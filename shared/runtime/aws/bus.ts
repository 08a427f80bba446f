import { EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import { ServiceError } from '../../core/errors.ts';
import type { RunNotification } from '../../storage/outbox.ts';
import { connect, type RetryPolicy } from './clients.ts';

/** The account's default event bus. */
export class Bus {
  readonly #client: EventBridgeClient;
  readonly #stack: string;

  constructor(connection: RetryPolicy, stack: string) {
    this.#client = connect(EventBridgeClient, connection);
    this.#stack = stack;
  }

  async send(notice: RunNotification): Promise<void> {
    const DetailType = notice.status === 'waiting' ? 'Run Waiting' : 'Run Ended';
    const Entries = [{ Source: 'stepwright', DetailType, Detail: JSON.stringify({ ...notice, stack: this.#stack }) }];
    // A refused entry comes in a successful answer.
    const [{ ErrorCode, ErrorMessage } = {}] =
      (await this.#client.send(new PutEventsCommand({ Entries }))).Entries ?? [];
    if (ErrorCode) throw new ServiceError(ErrorCode, `EventBridge refused the event: ${ErrorMessage}`, true);
  }
}
