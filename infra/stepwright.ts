import { Annotations, CfnOutput, Lazy, RemovalPolicy, Stack, Token } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { ManagedPolicy, type IGrantable, type IManagedPolicy } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { LogGroup } from 'aws-cdk-lib/aws-logs';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import type { Catalogue, Deployment } from '../shared/runtime/aws/deployment.ts';
import { variables } from '../shared/runtime/aws/function-settings.ts';
import { deploymentOutput } from '../shared/runtime/aws/names.ts';
import { InputError } from '../shared/core/errors.ts';
import { nodeProblem } from '../shared/core/node-version.ts';
import { selectorProblem } from '../shared/playwright/host/server.ts';
import { findWorkflows } from '../shared/workflow/validate/find.ts';
import { inboxPrefix } from '../shared/workflow/triggers/read.ts';
import { acknowledgeWildcards } from './acknowledge.ts';
import { createAlarms } from './alarms.ts';
import { createFileAsset } from './assets.ts';
import { addBrowsers, checkBrowsers } from './browsers.ts';
import { createDataStores } from './data.ts';
import { createFunctions, createRole, createWakeQueue } from './functions.ts';
import { createGateway } from './gateway.ts';
import { modelsOf } from './models.ts';
import { colonArn, permissionsOf } from './permissions.ts';
import type { StepwrightProps } from './props.ts';
import { deliveryBucketsOf, settingsOf } from './settings.ts';
import { addTriggers, grantAccessToRules, createDeadLetters } from './triggers.ts';
import { WorkflowStack } from './workflow-stack.ts';

export type { StepwrightProps } from './props.ts';

/** Runs workflows in this account. A stack can have only one, and the CLI's `--stack` finds it by the stack's name. */
export class Stepwright extends Construct {
  /** Holds the runs' records. It is retained when the stack is deleted. */
  readonly table: ITable;
  /** Holds the runs' files and the workflows' versions. It is retained when the stack is deleted. */
  readonly bucket: IBucket;
  readonly runner: IFunction;
  /** Reads the `buckets` for triggers. For a KMS-encrypted bucket, call `key.grantDecrypt(bucketReader)`. */
  readonly bucketReader: IGrantable;
  /** Delivers to the `buckets`. For a KMS-encrypted bucket, call `key.grantEncryptDecrypt(bucketWriter)`. */
  readonly bucketWriter: IGrantable;
  /** The API's URL, without `/v1`. */
  readonly apiUrl: string;
  /** Holds the triggers' events that could not be handled. */
  readonly deadLetterQueue: IQueue;
  /** The permissions that the CLI needs with `--stack`. Attach it to the roles that start runs and set credentials. */
  readonly operatorPolicy: IManagedPolicy;

  constructor(scope: Construct, id: string, props: StepwrightProps) {
    super(scope, id);
    const problem = nodeProblem();
    if (problem) throw new InputError(problem);
    const stack = Stack.of(this);
    checkStack(this, stack);
    const settings = settingsOf(props);
    const warn = (text: string): void => Annotations.of(this).addWarningV2('stepwright:workflow', text);
    const workflows = findWorkflows([props.workflows].flat(), { selectorProblem, warn });
    checkBrowsers(settings, workflows);

    const models = modelsOf(settings, workflows);
    const data = createDataStores(this);
    const queue = createWakeQueue(this);
    const assetsArn = Lazy.string({ produce: () => catalogueAsset.bucket.bucketArn });
    const deadLetters = createDeadLetters(this);
    const { buckets } = settings;
    const permissions = permissionsOf(stack, {
      ...data,
      queue,
      deadLetters,
      assetsArn,
      buckets,
      models,
      deliveryBuckets: deliveryBucketsOf(workflows, buckets),
      hasVpc: props.vpc !== undefined,
    });
    if (props.alarmTopic) createAlarms(this, props.alarmTopic, deadLetters);

    const machineRole = createRole(this, 'MachineRole', 'states', permissions.machines);
    // All machines share one log group under this prefix, or the account's log resource policy would get too large.
    const machineLogs = new LogGroup(this, 'MachineLogs', {
      logGroupName: `/aws/vendedlogs/states/${stack.stackName}`,
      retention: settings.logRetention,
      removalPolicy: RemovalPolicy.DESTROY,
    });
    const stacks = workflows.map((found) => new WorkflowStack(this, found, machineRole, machineLogs));
    const catalogue: Catalogue = { format: 1, workflows: stacks.map(({ entry }) => entry) };
    const catalogueAsset = createFileAsset(this, 'Catalogue', 'catalogue', JSON.stringify(catalogue));

    const deployment: Deployment = {
      format: 1,
      stack: stack.stackName,
      table: data.table.tableName,
      bucket: data.bucket.bucketName,
      assets: catalogueAsset.s3BucketName,
      catalogue: catalogueAsset.s3ObjectKey,
      machines: colonArn(stack, 'states', 'stateMachine', ''),
      maxRunners: settings.maxRunners,
      model: settings.model,
      browsers: Object.keys(settings.browsers),
    };
    const functions = createFunctions(this, {
      settings,
      data,
      queue,
      deadLetters,
      permissions,
      deployment: stack.toJsonString(deployment),
    });
    addBrowsers(this, settings, functions.runner, functions.finish);
    // The API must not offer a workflow before its state machine exists.
    functions.api.node.defaultChild?.node.addDependency(...stacks);
    const schedulerRole = createRole(this, 'SchedulerRole', 'scheduler', permissions.scheduler);
    const resources = { stack, target: functions.trigger, deadLetters, schedulerRole, bucket: data.bucket, buckets };
    grantAccessToRules(resources);
    for (const nested of stacks) addTriggers(nested, nested.workflow, resources);

    this.apiUrl = createGateway(this, functions.api, settings).apiEndpoint;
    // This makes no cycle, because the API's own resource refers to no function. Only its integration does.
    functions.runner.addEnvironment(variables.consoleUrl, `${this.apiUrl}/`);
    this.deadLetterQueue = deadLetters;
    this.table = data.table;
    this.bucket = data.bucket;
    this.runner = functions.runner;
    this.bucketReader = functions.trigger;
    this.bucketWriter = functions.finish;
    this.operatorPolicy = new ManagedPolicy(this, 'Operator', { statements: permissions.operator });
    acknowledgeWildcards(this.operatorPolicy);
    this.#output(deploymentOutput, stack.toJsonString(deployment), 'How the CLI finds the parts of this stack.');
    this.#output('ApiUrl', this.apiUrl, 'The URL of the API.');
    this.#output('Inbox', `s3://${data.bucket.bucketName}/${inboxPrefix}`, 'The S3 prefix that upload triggers watch.');
    this.#output('DeadLetterQueue', deadLetters.queueUrl, "The triggers' events that could not be handled.");
    this.#output(
      'OperatorPolicy',
      this.operatorPolicy.managedPolicyArn,
      'The permissions that the CLI needs with --stack.',
    );
  }

  #output(name: string, value: string, description: string): void {
    new CfnOutput(this, name, { value, description }).overrideLogicalId(name);
  }
}

function checkStack(self: Construct, stack: Stack): void {
  if (Token.isUnresolved(stack.stackName)) {
    throw new InputError('Stepwright names its resources after its stack. Put it in a stack that is not nested.');
  }
  const other = stack.node.findAll().find((construct) => construct instanceof Stepwright && construct !== self);
  if (other) {
    throw new InputError(`This stack has a Stepwright already, ${other.node.path}. Add all the workflows to that one.`);
  }
}
