import { Duration, RemovalPolicy, Size, Stack } from 'aws-cdk-lib';
import { Rule, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction } from 'aws-cdk-lib/aws-events-targets';
import { PolicyDocument, PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import {
  Architecture,
  Function,
  RecursiveLoop,
  Runtime,
  type CfnFunction,
  type FunctionProps,
} from 'aws-cdk-lib/aws-lambda';
import { LogGroup, type RetentionDays } from 'aws-cdk-lib/aws-logs';
import { Queue, QueueEncryption } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { timeoutSeconds, variables } from '../shared/runtime/aws/function-settings.ts';
import { functionName, prefixOf, type FunctionName } from '../shared/runtime/aws/names.ts';
import { acknowledge, acknowledgeWildcards } from './acknowledge.ts';
import { functionCode, runnerCode } from './assets.ts';
import type { DataStores } from './data.ts';
import { colonArn, type Permissions } from './permissions.ts';
import type { Settings } from './settings.ts';

export interface FunctionsProps {
  settings: Settings;
  data: DataStores;
  queue: Queue;
  deadLetters: Queue;
  permissions: Permissions;
  /** The `Deployment`, as JSON. */
  deployment: string;
}

/** Runs queued on a lock start one another, and Lambda's loop detection would stop that chain at 16 invocations. */
const recursiveFunctions: FunctionName[] = ['dispatch', 'runner', 'finish'];

export function createWakeQueue(scope: Construct): Queue {
  const queue = new Queue(scope, 'Wake', {
    encryption: QueueEncryption.SQS_MANAGED,
    enforceSSL: true,
    visibilityTimeout: Duration.seconds(timeoutSeconds.runner + 60),
    retentionPeriod: Duration.hours(6),
  });
  acknowledge(queue, { SQS3: 'A message only wakes a runner. The state machine resends a lost one in a minute.' });
  return queue;
}

export function createFunctions(scope: Construct, props: FunctionsProps): Record<FunctionName, Function> {
  const { settings, data, queue, deadLetters, permissions, deployment } = props;
  const { stackName } = Stack.of(scope);
  const baseEnvironment = { [variables.stack]: stackName, [variables.table]: data.table.tableName };
  const fileEnvironment = {
    ...baseEnvironment,
    [variables.bucket]: data.bucket.bucketName,
    [variables.allowHosts]: settings.allowHosts.join(','),
  };
  const create = (name: FunctionName, options: FunctionOptions): Function =>
    createFunction(new Construct(scope, name), name, permissions[name], settings.logRetention, options);

  const dispatch = create('dispatch', {
    code: functionCode('dispatch'),
    memorySize: 512,
    environment: { ...baseEnvironment, [variables.queue]: queue.queueUrl },
  });
  const runner = create('runner', {
    code: runnerCode(settings.fonts),
    memorySize: settings.runnerMemoryMb,
    vpc: settings.vpc,
    vpcSubnets: settings.vpcSubnets,
    ephemeralStorageSize: Size.gibibytes(4),
    environment: { ...fileEnvironment, [variables.model]: settings.model, [variables.modelUrl]: settings.modelUrl },
  });
  // Reserved concurrency would also limit the runners, but it fails the deployment in a new account.
  runner.addEventSourceMapping('Wake', {
    eventSourceArn: queue.queueArn,
    batchSize: 1,
    maxConcurrency: settings.maxRunners,
  });
  // The memory and the timeout of `finish` are sized for delivering a full `downloads/` folder.
  const finish = create('finish', { code: functionCode('finish'), memorySize: 1024, environment: fileEnvironment });
  invokeOnFailedExecutions(scope, finish);
  const runStarterOptions = {
    memorySize: 1024,
    environment: { [variables.stack]: stackName, [variables.deployment]: deployment },
  };
  const api = create('api', { ...runStarterOptions, code: functionCode('api') });
  const trigger = create('trigger', { ...runStarterOptions, code: functionCode('trigger') });
  // The `deadLetterQueue` prop would add a second policy to the role, for an action that the role already allows.
  (trigger.node.defaultChild as CfnFunction).deadLetterConfig = { targetArn: deadLetters.queueArn };
  return { dispatch, runner, finish, api, trigger };
}

type FunctionOptions = Pick<
  FunctionProps,
  'code' | 'memorySize' | 'ephemeralStorageSize' | 'environment' | 'vpc' | 'vpcSubnets'
>;

function createFunction(
  scope: Construct,
  name: FunctionName,
  statements: PolicyStatement[],
  retention: RetentionDays,
  options: FunctionOptions,
): Function {
  const logGroup = new LogGroup(scope, 'Logs', { retention, removalPolicy: RemovalPolicy.DESTROY });
  const writeLogs = new PolicyStatement({
    actions: ['logs:CreateLogStream', 'logs:PutLogEvents'],
    resources: [logGroup.logGroupArn],
  });
  acknowledge(scope, { L1: 'The sandbox is native code, built for Node 24.' });
  return new Function(scope, 'Function', {
    ...options,
    functionName: functionName(Stack.of(scope).stackName, name),
    runtime: Runtime.NODEJS_24_X,
    architecture: Architecture.X86_64,
    handler: 'index.handler',
    timeout: Duration.seconds(timeoutSeconds[name]),
    role: createRole(scope, 'Role', 'lambda', [...statements, writeLogs]),
    logGroup,
    recursiveLoop: recursiveFunctions.includes(name) ? RecursiveLoop.ALLOW : undefined,
  });
}

/** The policy is inline, so the role has its permissions before any resource that depends on it is created. */
export function createRole(scope: Construct, id: string, service: string, statements: PolicyStatement[]): Role {
  const role = new Role(scope, id, {
    assumedBy: new ServicePrincipal(`${service}.amazonaws.com`),
    inlinePolicies: { Stepwright: new PolicyDocument({ statements }) },
  });
  acknowledgeWildcards(role);
  return role;
}

/** Invokes `finish` when an execution fails, times out or is aborted, and also every five minutes to sweep. */
function invokeOnFailedExecutions(scope: Construct, finish: Function): void {
  const stack = Stack.of(scope);
  new Rule(scope, 'ExecutionEnded', {
    eventPattern: {
      source: ['aws.states'],
      detailType: ['Step Functions Execution Status Change'],
      detail: {
        status: ['FAILED', 'TIMED_OUT', 'ABORTED'],
        stateMachineArn: [{ prefix: colonArn(stack, 'states', 'stateMachine', prefixOf(stack.stackName)) }],
      },
    },
    targets: [new LambdaFunction(finish)],
  });
  new Rule(scope, 'Sweep', { schedule: Schedule.rate(Duration.minutes(5)), targets: [new LambdaFunction(finish)] });
}
