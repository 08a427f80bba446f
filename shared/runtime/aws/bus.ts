import { EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import { ServiceError } from '../../core/errors.ts';
import type { RunNotification } from '../../storage/outbox.ts';
import { connect, type RetryPolicy } from './clients.ts';

/** The account's default event bus. */
export class Bus {
  readonly #client: EventBridgeClient;
  readonly #stack: string;

  constructor(retries: RetryPolicy, stack: string) {
    this.#client = connect(EventBridgeClient, retries);
    this.#stack = stack;
  }

  async send(notification: RunNotification): Promise<void> {
    // A rule that starts the next job when a run ends must not match a rehearsal.
    const subject = notification.isRehearsal ? 'Rehearsal' : 'Run';
    const DetailType = `${subject} ${notification.status === 'waiting' ? 'Waiting' : 'Ended'}`;
    const Entries = [
      { Source: 'stepwright', DetailType, Detail: JSON.stringify({ ...notification, stack: this.#stack }) },
    ];
    // EventBridge reports a rejected entry in a successful response.
    const [{ ErrorCode, ErrorMessage } = {}] =
      (await this.#client.send(new PutEventsCommand({ Entries }))).Entries ?? [];
    if (ErrorCode) throw new ServiceError(ErrorCode, `EventBridge refused the event: ${ErrorMessage}`, true);
  }
}
