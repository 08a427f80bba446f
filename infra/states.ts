// Builders for the states of a workflow's state machine.
import { handoffError, heartbeatSeconds, routes, runClosedError } from '../shared/runtime/aws/machine-state.ts';
import { timeoutSeconds } from '../shared/runtime/aws/function-settings.ts';

export type State = { Type: string } & Record<string, unknown>;

export interface MachineSettings {
  partition: string;
  /** The names of the two functions that a machine calls. */
  dispatch: string;
  finish: string;
  version: string;
}

const catchToFinish = [{ ErrorEquals: ['States.ALL'], ResultPath: '$.error', Next: routes.finish }];
const throttled = 'Lambda.TooManyRequestsException';

function retry(errors: string[], attempts: number, maxDelaySeconds: number): object {
  return { ErrorEquals: errors, MaxAttempts: attempts, MaxDelaySeconds: maxDelaySeconds, JitterStrategy: 'FULL' };
}

/** Asks a runner to run the flow's next step. A retry is safe, because the runner works from the stored state. */
export function stepTask({ partition, dispatch, version }: MachineSettings, next: string): State {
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
    Catch: catchToFinish,
    Next: next,
  };
}

/** Starts an execution of the same machine and waits for it. Its output is dropped, because results are stored. */
function childTask({ partition }: MachineSettings, name: string, input: object): State {
  const startErrors = ['AWSStepFunctionsException', 'ExecutionLimitExceededException', 'SdkClientException'].map(
    (error) => `StepFunctions.${error}`,
  );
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
    Retry: [retry(startErrors, 20, 60)],
  };
}

/** Continues the flow in a new execution, which has an empty history. */
export function successorTask(target: MachineSettings): State {
  return {
    ...childTask(target, '$.successor', { 'seq.$': '$.seq', 'since.$': '$.since' }),
    Catch: catchToFinish,
    Next: routes.finish,
  };
}

export function waitState(next: string): State {
  return { Type: 'Wait', SecondsPath: '$.seconds', Next: next };
}

/** Waits on a task token until the answer arrives or the timeout passes. The next step finds out which happened. */
export function askTask({ partition, dispatch }: MachineSettings, next: string): State {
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

/** Runs one group of branches, each in its own execution. `run` and `ended` name the states inside the Map. */
export function branchesMap(target: MachineSettings, [run, ended]: [string, string], next: string): State {
  const child = childTask(target, "States.Format('{}{}', $.prefix, $.flow)", { seq: 0, since: 0 });
  // An uncaught failure would abort the other branches. The join reads the failure from the store instead.
  const catchAll = { Catch: [{ ErrorEquals: ['States.ALL'], ResultPath: null, Next: ended }], Next: ended };
  return {
    Type: 'Map',
    ItemsPath: '$.branches',
    MaxConcurrencyPath: '$.concurrency',
    ItemSelector: { 'run.$': '$.run', 'lead.$': '$.lead', 'prefix.$': '$.prefix', 'flow.$': '$$.Map.Item.Value' },
    ItemProcessor: {
      ProcessorConfig: { Mode: 'INLINE' },
      StartAt: run,
      States: { [run]: { ...child, ...catchAll }, [ended]: { Type: 'Pass', Result: 0, End: true } },
    },
    ResultSelector: { all: true },
    ResultPath: '$.joined',
    Catch: catchToFinish,
    Next: next,
  };
}

/** Closes the run. The execution then succeeds or fails as the run did, so the AWS console shows which runs failed. */
export function closingStates({ partition, finish }: MachineSettings): Record<string, State> {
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
