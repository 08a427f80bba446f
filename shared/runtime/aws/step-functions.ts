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
import { handoffError, type MachineState, type TaskOutput } from './machine-state.ts';

// These errors mean that the token has expired. The machine sends a new one, unless it was stopped.
const ignoreStaleToken = ignoreNamed('TaskTimedOut', 'InvalidToken', 'TaskDoesNotExist');

export class StepFunctions {
  readonly #client: SFNClient;

  constructor(retries: RetryPolicy) {
    this.#client = connect(SFNClient, retries);
  }

  /** Starts the execution that `state.lead` names. It is safe to repeat. */
  async start(state: MachineState): Promise<void> {
    const at = state.lead.lastIndexOf(':');
    const command = new StartExecutionCommand({
      stateMachineArn: state.lead.slice(0, at).replace(':execution:', ':stateMachine:'),
      name: state.lead.slice(at + 1),
      input: JSON.stringify(state),
    });
    await this.#client.send(command).catch(ignoreNamed('ExecutionAlreadyExists'));
  }

  /** Returns undefined if the execution never started, or its state machine was deleted. */
  describe(executionArn: string): Promise<DescribeExecutionOutput | undefined> {
    return this.#client
      .send(new DescribeExecutionCommand({ executionArn }))
      .catch(ignoreNamed('ExecutionDoesNotExist'));
  }

  async stop(executionArn: string): Promise<void> {
    const command = new StopExecutionCommand({ executionArn, error: 'Stepwright.Cancelled' });
    await this.#client.send(command).catch(ignoreNamed('ExecutionDoesNotExist'));
  }

  async completeTask(taskToken: string, result: Partial<TaskOutput>): Promise<void> {
    const output = JSON.stringify(result);
    await this.#client.send(new SendTaskSuccessCommand({ taskToken, output })).catch(ignoreStaleToken);
  }

  async releaseTask(taskToken: string, cause: string): Promise<void> {
    await this.#client
      .send(new SendTaskFailureCommand({ taskToken, error: handoffError, cause }))
      .catch(ignoreStaleToken);
  }

  async heartbeat(taskToken: string): Promise<void> {
    await this.#client.send(new SendTaskHeartbeatCommand({ taskToken })).catch(ignoreStaleToken);
  }
}
