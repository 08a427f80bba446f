// The least-privilege IAM statements for each role of a stack.
import { ArnFormat, type Stack } from 'aws-cdk-lib';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { functionName, prefixOf, secretPrefix, type FunctionName } from '../shared/runtime/aws/names.ts';
import type { DataStores } from './data.ts';
import { bedrockGrants } from './models.ts';

export type Permissions = Record<FunctionName | 'machines' | 'scheduler' | 'operator', PolicyStatement[]>;

/** Lambda uses the function's own role to manage its network interfaces in a VPC. */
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

export function colonArn(stack: Stack, service: string, resource: string, resourceName: string): string {
  return stack.formatArn({ service, resource, resourceName, arnFormat: ArnFormat.COLON_RESOURCE_NAME });
}

export interface Resources extends DataStores {
  queue: IQueue;
  deadLetters: IQueue;
  assetsArn: string;
  /** The names of other buckets that triggers read. */
  buckets: string[];
  models: string[];
  /** The subset of `buckets` that a workflow can deliver files to. */
  deliveryBuckets: string[];
  hasVpc: boolean;
}

export function permissionsOf(
  stack: Stack,
  { table, bucket, queue, deadLetters, assetsArn, buckets, models, deliveryBuckets, hasVpc }: Resources,
): Permissions {
  // Grants match state machines by prefix, because a reference to a machine would create a dependency cycle.
  const machines = [colonArn(stack, 'states', 'stateMachine', `${prefixOf(stack.stackName)}*`)];
  const executions = [colonArn(stack, 'states', 'execution', `${prefixOf(stack.stackName)}*`)];
  const secretArn = (pattern: string): string =>
    colonArn(stack, 'secretsmanager', 'secret', secretPrefix(stack.stackName) + pattern);
  const eventsArn = (resource: string, resourceName: string): string =>
    stack.formatArn({ service: 'events', resource, resourceName });
  const functions = (...names: FunctionName[]): string[] =>
    names.map((name) => colonArn(stack, 'lambda', 'function', functionName(stack.stackName, name)));
  const writeFiles = (pattern: string): PolicyStatement =>
    allow('s3', ['GetObject', 'PutObject', 'DeleteObject', 'AbortMultipartUpload'], [bucket.arnForObjects(pattern)]);
  const useStores = [
    allow('dynamodb', ['GetItem', 'PutItem', 'UpdateItem', 'Query', 'BatchWriteItem'], [table.tableArn]),
    // Without this, S3 returns AccessDenied for a key that does not exist.
    allow('s3', ['ListBucket'], [bucket.bucketArn]),
  ];
  const syncRule = eventsArn('rule', 'StepFunctionsGetEventsForStepFunctionsExecutionRule');
  const logDelivery = ['Create', 'Get', 'Update', 'Delete'].map((verb) => `${verb}LogDelivery`);
  const logPolicy = ['ListLogDeliveries', 'PutResourcePolicy', 'DescribeResourcePolicies', 'DescribeLogGroups'];
  const editSecrets = ['CreateSecret', 'PutSecretValue', 'UpdateSecretVersionStage', 'DeleteSecret'];
  const flowsOnly = { 'ForAllValues:StringLike': { 'dynamodb:LeadingKeys': ['flow#*'] } };

  const readSecrets = allow('secretsmanager', ['GetSecretValue'], [secretArn('*')]);
  const listSecrets = allow('secretsmanager', ['ListSecrets'], ['*']);
  const resumeAfterAnswer = allow('states', ['SendTaskSuccess'], ['*']);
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
    allow('secretsmanager', ['CreateSecret'], [secretArn('key-*')]),
    allow('states', ['StartExecution'], machines),
  ];
  const controlRuns = [
    resumeAfterAnswer,
    allow('states', ['DescribeExecution', 'StopExecution'], executions),
    allow('lambda', ['InvokeFunction'], functions('finish')),
  ];
  const deadLetter = allow('sqs', ['SendMessage'], [deadLetters.queueArn]);

  return {
    api: [
      ...startRuns,
      ...controlRuns,
      writeFiles('incoming/*'),
      listSecrets,
      // An admin sets credentials. The stack's key and the operator's secrets are out of reach.
      allow('secretsmanager', editSecrets, [secretArn('profiles/*')]),
    ],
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
      ...(hasVpc ? [allow('ec2', networkInterfaces, ['*'])] : []),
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
      resumeAfterAnswer,
      writeFiles('runs/*'),
      allow('s3', ['DeleteObject'], [bucket.arnForObjects('incoming/*')]),
      ...onBuckets(deliveryBuckets, ['PutObject', 'AbortMultipartUpload'], '/*'),
      // `finish` starts executions for a run's `finally` node and for the next run that waits for a lock.
      allow('states', ['StartExecution'], machines),
      allow('states', ['DescribeExecution'], executions),
      allow('events', ['PutEvents'], [eventsArn('event-bus', 'default')]),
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
      ...controlRuns,
      ...readOtherBuckets,
      writeFiles('*'),
      allow('secretsmanager', editSecrets, [secretArn('*')]),
      listSecrets,
      allow('lambda', ['GetAccountSettings'], ['*']),
    ],
  };
}
