// What each part of a stack may do, and no more.
import { ArnFormat, type Stack } from 'aws-cdk-lib';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { functionName, prefixOf, secretPrefix, type FunctionName } from '../shared/aws/names.ts';
import type { Data } from './data.ts';

export type Permissions = Record<FunctionName | 'machines' | 'operator', PolicyStatement[]>;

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

export function permissionsOf(stack: Stack, { table, bucket }: Data, queue: IQueue, assetsArn: string): Permissions {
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

  return {
    dispatch: [
      allow('dynamodb', ['UpdateItem'], [table.tableArn], flowsOnly),
      allow('sqs', ['SendMessage'], [queue.queueArn]),
    ],
    runner: [
      ...useStores,
      writeFiles('runs/*'),
      allow('s3', ['GetObject'], [bucket.arnForObjects('versions/*')]),
      allow('secretsmanager', ['GetSecretValue'], secrets),
      allow('states', ['SendTaskSuccess', 'SendTaskFailure', 'SendTaskHeartbeat'], ['*']),
      allow('sqs', ['ReceiveMessage', 'DeleteMessage', 'GetQueueAttributes'], [queue.queueArn]),
    ],
    finish: [...useStores, writeFiles('runs/*'), allow('states', ['DescribeExecution'], executions)],
    machines: [
      allow('lambda', ['InvokeFunction'], functions('dispatch', 'finish')),
      allow('states', ['StartExecution'], machines),
      allow('states', ['DescribeExecution', 'StopExecution'], executions),
      allow('events', ['PutRule', 'PutTargets', 'DescribeRule'], [syncRule]),
      allow('logs', [...logDelivery, ...logPolicy], ['*']),
    ],
    operator: [
      allow('cloudformation', ['DescribeStacks'], [stack.stackId]),
      ...useStores,
      writeFiles('*'),
      allow('s3', ['GetObject'], [`${assetsArn}/*.catalogue`, `${assetsArn}/*.workflow`]),
      allow('secretsmanager', ['GetSecretValue', ...editSecrets], secrets),
      allow('secretsmanager', ['ListSecrets'], ['*']),
      allow('states', ['StartExecution'], machines),
      allow('states', ['DescribeExecution', 'StopExecution'], executions),
      allow('lambda', ['InvokeFunction'], functions('finish')),
      allow('lambda', ['GetAccountSettings'], ['*']),
    ],
  };
}
