import { GetAccountSettingsCommand, InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { connect, type RetryPolicy } from './clients.ts';
import type { ClosePayload, NotifyPayload } from './machine-state.ts';
import { functionName } from './names.ts';

export class Functions {
  readonly #client: LambdaClient;
  readonly #stack: string;

  constructor(retries: RetryPolicy, stack: string) {
    this.#client = connect(LambdaClient, retries);
    this.#stack = stack;
  }

  /** Returns once Lambda has the event, and not when `finish` is done. */
  async callFinish(event: ClosePayload | NotifyPayload): Promise<void> {
    const FunctionName = functionName(this.#stack, 'finish');
    await this.#client.send(
      new InvokeCommand({ FunctionName, InvocationType: 'Event', Payload: JSON.stringify(event) }),
    );
  }

  /** Returns the account's unreserved Lambda concurrency. */
  async unreservedConcurrency(): Promise<number> {
    const { AccountLimit } = await this.#client.send(new GetAccountSettingsCommand());
    return AccountLimit?.UnreservedConcurrentExecutions ?? 0;
  }
}
