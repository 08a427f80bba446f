// The kinds of state that a machine is made of.
import { handoffError, heartbeatSeconds, routes, runClosedError } from '../shared/aws/machine-state.ts';
import { timeoutSeconds } from '../shared/aws/function-settings.ts';

export type State = { Type: string } & Record<string, unknown>;

export interface Target {
  partition: string;
  /** The names of the two functions that a machine calls. */
  dispatch: string;
  finish: string;
  version: string;
}

const toFinish = [{ ErrorEquals: ['States.ALL'], ResultPath: '$.error', Next: routes.finish }];
const throttled = 'Lambda.TooManyRequestsException';

function retry(errors: string[], attempts: number, longestDelaySeconds: number): object {
  return { ErrorEquals: errors, MaxAttempts: attempts, MaxDelaySeconds: longestDelaySeconds, JitterStrategy: 'FULL' };
}

/** Asks for the flow's next step. Asking again is safe, because a runner answers from what is stored. */
export function stepTask({ partition, dispatch, version }: Target, next: string): State {
  return {
    Type: 'Task',
    Resource: `arn:${partition}:states:::lambda:invoke.waitForTaskToken`,
    Parameters: { FunctionName: dispatch, Payload: { 'state.$': '$', 'token.$': '$$.Task.Token', version } },
    HeartbeatSeconds: heartbeatSeconds,
    TimeoutSeconds: timeoutSeconds.runner + 2 * heartbeatSeconds,
    Retry: [
      { ErrorEquals: [runClosedError], MaxAttempts: 0 },
      // A run that waits for a free runner times out once a minute, so this lasts for more than a day.
      retry([throttled, 'States.Timeout', handoffError], 2000, 5),
      retry(['States.TaskFailed'], 20, 60),
    ],
    Catch: toFinish,
    Next: next,
  };
}

/** Goes on in a new execution of the same machine, with an empty history, and waits for it. */
export function successorTask({ partition }: Target): State {
  const state = { 'run.$': '$.run', 'flow.$': '$.flow', 'lead.$': '$.lead', 'seq.$': '$.seq', 'since.$': '$.seq' };
  const notStarted = ['AWSStepFunctionsException', 'ExecutionLimitExceededException', 'SdkClientException'];
  return {
    Type: 'Task',
    Resource: `arn:${partition}:states:::states:startExecution.sync:2`,
    Parameters: {
      'StateMachineArn.$': '$$.StateMachine.Id',
      'Name.$': '$.successor',
      Input: { ...state, 'AWS_STEP_FUNCTIONS_STARTED_BY_EXECUTION_ID.$': '$$.Execution.Id' },
    },
    ResultPath: null,
    TimeoutSeconds: 360 * 86_400,
    Retry: [
      retry(
        notStarted.map((name) => `StepFunctions.${name}`),
        20,
        60,
      ),
    ],
    Catch: toFinish,
    Next: routes.finish,
  };
}

/** Closes the run. The execution then ends as the run did, so that the console shows which runs went wrong. */
export function closingStates({ partition, finish }: Target): Record<string, State> {
  return {
    [routes.finish]: {
      Type: 'Task',
      Resource: `arn:${partition}:states:::lambda:invoke`,
      Parameters: { FunctionName: finish, Payload: { 'state.$': '$', 'execution.$': '$$.Execution.Id' } },
      ResultSelector: { 'failed.$': '$.Payload.failed' },
      TimeoutSeconds: timeoutSeconds.finish + 30,
      Retry: [retry([throttled], 2000, 5), retry(['States.ALL'], 10, 60)],
      Next: 'After Finish',
    },
    'After Finish': {
      Type: 'Choice',
      Choices: [{ Variable: '$.failed', BooleanEquals: true, Next: 'Failed' }],
      Default: 'Done',
    },
    Failed: { Type: 'Fail', Error: 'Stepwright.RunFailed', Cause: "The run's record says why: stepwright show ID" },
    Done: { Type: 'Succeed' },
  };
}
