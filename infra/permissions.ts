// What each part of a stack may do, and no more.
import { ArnFormat, type Stack } from 'aws-cdk-lib';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { functionName, prefixOf, secretPrefix, type FunctionName } from '../shared/runtime/aws/names.ts';
import type { Data } from './data.ts';
import { bedrockGrants } from './models.ts';

export type Permissions = Record<FunctionName | 'machines' | 'scheduler' | 'operator', PolicyStatement[]>;

/** Lambda makes a function's interfaces in a VPC with that function's role. */
const networkInterfaces = [
  'CreateNetworkInterface',
  'DescribeNetworkInterfaces',
  'DescribeSubnets',
  'DeleteNetworkInterface',
  'AssignPrivateIpAddresses',
  'UnassignPrivateIpAddresses',
];

function allow(
  service: string,
  actions: string[],
  resources: string[],
  conditions?: Record<string, object>,
): PolicyStatement {
  return new PolicyStatement({ actions: actions.map((action) => `${service}:${action}`), resources, conditions });
}

export function arnIn(stack: Stack, service: string, resource: string, resourceName: string): string {
  return stack.formatArn({ service, resource, resourceName, arnFormat: ArnFormat.COLON_RESOURCE_NAME });
}

export interface Resources extends Data {
  queue: IQueue;
  deadLetters: IQueue;
  assetsArn: string;
  /** The names of other buckets that triggers read. */
  buckets: string[];
  models: string[];
  /** Those of `buckets` that a workflow can deliver to. */
  deliveries: string[];
  hasAVpc: boolean;
}

export function permissionsOf(
  stack: Stack,
  { table, bucket, queue, deadLetters, assetsArn, buckets, models, deliveries, hasAVpc }: Resources,
): Permissions {
  // Grants name machines by their prefix, because a grant on the machine itself would make a cycle.
  const [machines, executions] = ['stateMachine', 'execution'].map((kind) => [
    arnIn(stack, 'states', kind, `${prefixOf(stack.stackName)}*`),
  ]) as [string[], string[]];
  const secrets = [arnIn(stack, 'secretsmanager', 'secret', `${secretPrefix(stack.stackName)}*`)];
  const functions = (...names: FunctionName[]): string[] =>
    names.map((name) => arnIn(stack, 'lambda', 'function', functionName(stack.stackName, name)));
  const writeFiles = (pattern: string): PolicyStatement =>
    allow('s3', ['GetObject', 'PutObject', 'DeleteObject', 'AbortMultipartUpload'], [bucket.arnForObjects(pattern)]);
  const useStores = [
    allow('dynamodb', ['GetItem', 'PutItem', 'UpdateItem', 'Query', 'BatchWriteItem'], [table.tableArn]),
    // Without this, S3 answers "denied" for a key that is merely missing.
    allow('s3', ['ListBucket'], [bucket.bucketArn]),
  ];
  const syncRule = stack.formatArn({
    service: 'events',
    resource: 'rule',
    resourceName: 'StepFunctionsGetEventsForStepFunctionsExecutionRule',
  });
  const logDelivery = ['Create', 'Get', 'Update', 'Delete'].map((verb) => `${verb}LogDelivery`);
  const logPolicy = ['ListLogDeliveries', 'PutResourcePolicy', 'DescribeResourcePolicies', 'DescribeLogGroups'];
  const editSecrets = ['CreateSecret', 'PutSecretValue', 'UpdateSecretVersionStage', 'DeleteSecret'];
  const flowsOnly = { 'ForAllValues:StringLike': { 'dynamodb:LeadingKeys': ['flow#*'] } };

  const readSecrets = allow('secretsmanager', ['GetSecretValue'], secrets);
  const wakeAQuestion = allow('states', ['SendTaskSuccess'], ['*']);
  const onBuckets = (names: string[], actions: string[], keys = ''): PolicyStatement[] => {
    const arns = names.map((name) => `arn:${stack.partition}:s3:::${name}${keys}`);
    return arns.length > 0 ? [allow('s3', actions, arns)] : [];
  };
  const readOtherBuckets = [...onBuckets(buckets, ['ListBucket']), ...onBuckets(buckets, ['GetObject'], '/*')];
  const startRuns = [
    ...useStores,
    readSecrets,
    writeFiles('runs/*'),
    allow('s3', ['GetObject', 'PutObject'], [bucket.arnForObjects('versions/*')]),
    allow('s3', ['ListBucket'], [assetsArn]),
    allow('s3', ['GetObject'], [`${assetsArn}/*.catalogue`, `${assetsArn}/*.workflow`]),
    allow(
      'secretsmanager',
      ['CreateSecret'],
      [arnIn(stack, 'secretsmanager', 'secret', `${secretPrefix(stack.stackName)}key-*`)],
    ),
    allow('states', ['StartExecution'], machines),
  ];
  const steerRuns = [
    wakeAQuestion,
    allow('states', ['DescribeExecution', 'StopExecution'], executions),
    allow('lambda', ['InvokeFunction'], functions('finish')),
  ];
  const deadLetter = allow('sqs', ['SendMessage'], [deadLetters.queueArn]);

  return {
    api: [...startRuns, ...steerRuns, writeFiles('incoming/*')],
    trigger: [
      ...startRuns,
      ...readOtherBuckets,
      allow('s3', ['GetObject'], [bucket.arnForObjects('inbox/*')]),
      deadLetter,
    ],
    scheduler: [allow('lambda', ['InvokeFunction'], functions('trigger')), deadLetter],
    dispatch: [
      allow('dynamodb', ['UpdateItem'], [table.tableArn], flowsOnly),
      allow('sqs', ['SendMessage'], [queue.queueArn]),
    ],
    runner: [
      ...useStores,
      ...bedrockGrants(stack, models),
      ...(hasAVpc ? [allow('ec2', networkInterfaces, ['*'])] : []),
      writeFiles('runs/*'),
      allow('s3', ['GetObject'], [bucket.arnForObjects('versions/*')]),
      readSecrets,
      writeFiles('profiles/*'),
      allow('lambda', ['InvokeFunction'], functions('finish')),
      allow('states', ['SendTaskSuccess', 'SendTaskFailure', 'SendTaskHeartbeat'], ['*']),
      allow('sqs', ['ReceiveMessage', 'DeleteMessage', 'GetQueueAttributes'], [queue.queueArn]),
    ],
    finish: [
      ...useStores,
      readSecrets,
      wakeAQuestion,
      writeFiles('runs/*'),
      allow('s3', ['DeleteObject'], [bucket.arnForObjects('incoming/*')]),
      ...onBuckets(deliveries, ['PutObject', 'AbortMultipartUpload'], '/*'),
      // For a run's `finally`, and for the next run in a lock's queue.
      allow('states', ['StartExecution'], machines),
      allow('states', ['DescribeExecution'], executions),
      allow(
        'events',
        ['PutEvents'],
        [stack.formatArn({ service: 'events', resource: 'event-bus', resourceName: 'default' })],
      ),
    ],
    machines: [
      allow('lambda', ['InvokeFunction'], functions('dispatch', 'finish')),
      allow('states', ['StartExecution'], machines),
      allow('states', ['DescribeExecution', 'StopExecution'], executions),
      allow('events', ['PutRule', 'PutTargets', 'DescribeRule'], [syncRule]),
      allow('logs', [...logDelivery, ...logPolicy], ['*']),
    ],
    operator: [
      allow('cloudformation', ['DescribeStacks'], [stack.stackId]),
      ...startRuns,
      ...steerRuns,
      ...readOtherBuckets,
      writeFiles('*'),
      allow('secretsmanager', editSecrets, secrets),
      allow('secretsmanager', ['ListSecrets'], ['*']),
      allow('lambda', ['GetAccountSettings'], ['*']),
    ],
  };
}
