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
import { codeOf, runnerCode } from './assets.ts';
import type { Data } from './data.ts';
import { arnIn, type Permissions } from './permissions.ts';
import type { Settings } from './settings.ts';

export interface FunctionsProps {
  settings: Settings;
  data: Data;
  queue: Queue;
  deadLetters: Queue;
  permissions: Permissions;
  /** As JSON. */
  deployment: string;
}

/** Each run in a lock's queue is started by the one before it, and Lambda cuts off a chain that it sees 16 times. */
const chained: FunctionName[] = ['dispatch', 'runner', 'finish'];

export function createWakeQueue(scope: Construct): Queue {
  const queue = new Queue(scope, 'Wake', {
    encryption: QueueEncryption.SQS_MANAGED,
    enforceSSL: true,
    visibilityTimeout: Duration.seconds(timeoutSeconds.runner + 60),
    retentionPeriod: Duration.hours(6),
  });
  acknowledge(queue, { SQS3: 'A message holds no work. If it is lost, the state machine sends another in a minute.' });
  return queue;
}

export function createFunctions(scope: Construct, props: FunctionsProps): Record<FunctionName, Function> {
  const { settings, data, queue, deadLetters, permissions, deployment } = props;
  const { stackName } = Stack.of(scope);
  const always = { [variables.stack]: stackName, [variables.table]: data.table.tableName };
  const withFiles = {
    ...always,
    [variables.bucket]: data.bucket.bucketName,
    [variables.allowHosts]: settings.allowHosts.join(','),
  };
  const create = (name: FunctionName, own: Own): Function =>
    createFunction(new Construct(scope, name), name, permissions[name], settings.logRetention, own);

  const dispatch = create('dispatch', {
    code: codeOf('dispatch'),
    memorySize: 512,
    environment: { ...always, [variables.queue]: queue.queueUrl },
  });
  const runner = create('runner', {
    code: runnerCode(settings.fonts),
    memorySize: settings.runnerMemoryMb,
    vpc: settings.vpc,
    vpcSubnets: settings.vpcSubnets,
    ephemeralStorageSize: Size.gibibytes(4),
    environment: { ...withFiles, [variables.model]: settings.model, [variables.modelUrl]: settings.modelUrl },
  });
  // Reserved concurrency would do too, but fails the deploy in a new account.
  runner.addEventSourceMapping('Wake', {
    eventSourceArn: queue.queueArn,
    batchSize: 1,
    maxConcurrency: settings.maxRunners,
  });
  // Its memory and its timeout are for delivering a full `downloads/`.
  const finish = create('finish', { code: codeOf('finish'), memorySize: 1024, environment: withFiles });
  callWhenAnExecutionBreaksOff(scope, finish);
  const starter = {
    memorySize: 1024,
    environment: { [variables.stack]: stackName, [variables.deployment]: deployment },
  };
  const api = create('api', { ...starter, code: codeOf('api') });
  const trigger = create('trigger', { ...starter, code: codeOf('trigger') });
  // The prop for this would give the role a second policy, for what its own allows already.
  (trigger.node.defaultChild as CfnFunction).deadLetterConfig = { targetArn: deadLetters.queueArn };
  return { dispatch, runner, finish, api, trigger };
}

type Own = Pick<FunctionProps, 'code' | 'memorySize' | 'ephemeralStorageSize' | 'environment' | 'vpc' | 'vpcSubnets'>;

function createFunction(
  scope: Construct,
  name: FunctionName,
  statements: PolicyStatement[],
  retention: RetentionDays,
  own: Own,
): Function {
  const logGroup = new LogGroup(scope, 'Logs', { retention, removalPolicy: RemovalPolicy.DESTROY });
  const writeLogs = new PolicyStatement({
    actions: ['logs:CreateLogStream', 'logs:PutLogEvents'],
    resources: [logGroup.logGroupArn],
  });
  acknowledge(scope, { L1: 'The sandbox is native code, built for Node 24.' });
  return new Function(scope, 'Function', {
    ...own,
    functionName: functionName(Stack.of(scope).stackName, name),
    runtime: Runtime.NODEJS_24_X,
    architecture: Architecture.X86_64,
    handler: 'index.handler',
    timeout: Duration.seconds(timeoutSeconds[name]),
    role: createRole(scope, 'Role', 'lambda', [...statements, writeLogs]),
    logGroup,
    recursiveLoop: chained.includes(name) ? RecursiveLoop.ALLOW : undefined,
  });
}

/** The policy is part of the role, so that whatever depends on the role finds it complete. */
export function createRole(scope: Construct, id: string, service: string, statements: PolicyStatement[]): Role {
  const role = new Role(scope, id, {
    assumedBy: new ServicePrincipal(`${service}.amazonaws.com`),
    inlinePolicies: { Stepwright: new PolicyDocument({ statements }) },
  });
  acknowledgeWildcards(role);
  return role;
}

function callWhenAnExecutionBreaksOff(scope: Construct, finish: Function): void {
  const stack = Stack.of(scope);
  new Rule(scope, 'ExecutionEnded', {
    eventPattern: {
      source: ['aws.states'],
      detailType: ['Step Functions Execution Status Change'],
      detail: {
        status: ['FAILED', 'TIMED_OUT', 'ABORTED'],
        stateMachineArn: [{ prefix: arnIn(stack, 'states', 'stateMachine', prefixOf(stack.stackName)) }],
      },
    },
    targets: [new LambdaFunction(finish)],
  });
  new Rule(scope, 'Sweep', { schedule: Schedule.rate(Duration.minutes(5)), targets: [new LambdaFunction(finish)] });
}
