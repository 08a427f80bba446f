// The kinds of state that a machine is made of.
import { handoffError, heartbeatSeconds, routes, runClosedError } from '../shared/runtime/aws/machine-state.ts';
import { timeoutSeconds } from '../shared/runtime/aws/function-settings.ts';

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

/** Starts an execution of the same machine, and waits for it. Its output is dropped: results are in the store. */
function childTask({ partition }: Target, name: string, input: object): State {
  const notStarted = ['AWSStepFunctionsException', 'ExecutionLimitExceededException', 'SdkClientException'];
  return {
    Type: 'Task',
    Resource: `arn:${partition}:states:::states:startExecution.sync:2`,
    Parameters: {
      'StateMachineArn.$': '$$.StateMachine.Id',
      'Name.$': name,
      Input: {
        'run.$': '$.run',
        'flow.$': '$.flow',
        'lead.$': '$.lead',
        ...input,
        'AWS_STEP_FUNCTIONS_STARTED_BY_EXECUTION_ID.$': '$$.Execution.Id',
      },
    },
    ResultPath: null,
    TimeoutSeconds: 360 * 86_400,
    Retry: [
      retry(
        notStarted.map((error) => `StepFunctions.${error}`),
        20,
        60,
      ),
    ],
  };
}

/** Goes on in a new execution, with an empty history. */
export function successorTask(target: Target): State {
  return {
    ...childTask(target, '$.successor', { 'seq.$': '$.seq', 'since.$': '$.since' }),
    Catch: toFinish,
    Next: routes.finish,
  };
}

export function waitState(next: string): State {
  return { Type: 'Wait', SecondsPath: '$.seconds', Next: next };
}

/** Holds a token until the answer comes or the time is up. The step that follows finds out which. */
export function askTask({ partition, dispatch }: Target, next: string): State {
  return {
    Type: 'Task',
    Resource: `arn:${partition}:states:::lambda:invoke.waitForTaskToken`,
    Parameters: { FunctionName: dispatch, Payload: { 'state.$': '$', 'token.$': '$$.Task.Token', isAsking: true } },
    TimeoutSecondsPath: '$.seconds',
    ResultPath: null,
    Retry: [retry([throttled], 2000, 5)],
    Catch: [{ ErrorEquals: ['States.ALL'], ResultPath: null, Next: next }],
    Next: next,
  };
}

/** Runs one pass of branches, each in an execution of its own. `run` and `ended` name the states inside it. */
export function branchesMap(target: Target, [run, ended]: [string, string], next: string): State {
  const child = childTask(target, "States.Format('{}{}', $.prefix, $.flow)", { seq: 0, since: 0 });
  // A failure that left the Map would abort the other branches. The join finds it in the store.
  const whateverHappens = { Catch: [{ ErrorEquals: ['States.ALL'], ResultPath: null, Next: ended }], Next: ended };
  return {
    Type: 'Map',
    ItemsPath: '$.branches',
    MaxConcurrencyPath: '$.concurrency',
    ItemSelector: { 'run.$': '$.run', 'lead.$': '$.lead', 'prefix.$': '$.prefix', 'flow.$': '$$.Map.Item.Value' },
    ItemProcessor: {
      ProcessorConfig: { Mode: 'INLINE' },
      StartAt: run,
      States: { [run]: { ...child, ...whateverHappens }, [ended]: { Type: 'Pass', Result: 0, End: true } },
    },
    ResultSelector: { all: true },
    ResultPath: '$.joined',
    Catch: toFinish,
    Next: next,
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
