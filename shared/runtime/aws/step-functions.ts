import {
  DescribeExecutionCommand,
  SendTaskFailureCommand,
  SendTaskHeartbeatCommand,
  SendTaskSuccessCommand,
  SFNClient,
  StartExecutionCommand,
  StopExecutionCommand,
  type DescribeExecutionOutput,
} from '@aws-sdk/client-sfn';
import { ignoreNamed } from '../../core/errors.ts';
import { connect, type RetryPolicy } from './clients.ts';
import { handoffError, type Answer, type MachineState } from './machine-state.ts';

// The machine has given up on that token. It sends a new one, unless it was stopped.
const isStale = ignoreNamed('TaskTimedOut', 'InvalidToken', 'TaskDoesNotExist');

export class StepFunctions {
  readonly #client: SFNClient;

  constructor(connection: RetryPolicy) {
    this.#client = connect(SFNClient, connection);
  }

  /** Starts the execution that `state.lead` names. Asking twice starts one. */
  async start(state: MachineState): Promise<void> {
    const at = state.lead.lastIndexOf(':');
    const command = new StartExecutionCommand({
      stateMachineArn: state.lead.slice(0, at).replace(':execution:', ':stateMachine:'),
      name: state.lead.slice(at + 1),
      input: JSON.stringify(state),
    });
    await this.#client.send(command).catch(ignoreNamed('ExecutionAlreadyExists'));
  }

  /** Undefined if it never started, or its machine is gone. */
  describe(executionArn: string): Promise<DescribeExecutionOutput | undefined> {
    return this.#client
      .send(new DescribeExecutionCommand({ executionArn }))
      .catch(ignoreNamed('ExecutionDoesNotExist'));
  }

  async stop(executionArn: string): Promise<void> {
    const command = new StopExecutionCommand({ executionArn, error: 'Stepwright.Cancelled' });
    await this.#client.send(command).catch(ignoreNamed('ExecutionDoesNotExist'));
  }

  async answer(taskToken: string, answer: Partial<Answer>): Promise<void> {
    await this.#client.send(new SendTaskSuccessCommand({ taskToken, output: JSON.stringify(answer) })).catch(isStale);
  }

  async releaseTask(taskToken: string, cause: string): Promise<void> {
    await this.#client.send(new SendTaskFailureCommand({ taskToken, error: handoffError, cause })).catch(isStale);
  }

  async heartbeat(taskToken: string): Promise<void> {
    await this.#client.send(new SendTaskHeartbeatCommand({ taskToken })).catch(isStale);
  }
}
