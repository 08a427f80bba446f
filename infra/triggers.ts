// The schedules and EventBridge rules that send a workflow's events to the `trigger` function.
import { Duration, type Stack } from 'aws-cdk-lib';
import { CfnRule } from 'aws-cdk-lib/aws-events';
import { PolicyStatement, ServicePrincipal, type IRole } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { Bucket, CfnBucket } from 'aws-cdk-lib/aws-s3';
import { CfnSchedule } from 'aws-cdk-lib/aws-scheduler';
import { Queue, QueueEncryption } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { prefixOf } from '../shared/runtime/aws/names.ts';
import { InputError } from '../shared/core/errors.ts';
import { shortHash } from '../shared/core/hash.ts';
import type { Workflow } from '../shared/workflow/model/graph.ts';
import type { BucketPrefix, Trigger } from '../shared/workflow/triggers/read.ts';
import { awsExpression } from '../shared/workflow/triggers/schedule.ts';
import { acknowledge } from './acknowledge.ts';

export interface TriggerResources {
  stack: Stack;
  target: IFunction;
  deadLetters: Queue;
  schedulerRole: IRole;
  bucket: Bucket;
  /** The other buckets that the stack may read. */
  buckets: string[];
}

export function createDeadLetters(scope: Construct): Queue {
  const queue = new Queue(scope, 'DeadLetters', {
    encryption: QueueEncryption.SQS_MANAGED,
    enforceSSL: true,
    retentionPeriod: Duration.days(14),
  });
  acknowledge(queue, { SQS3: 'This is the dead-letter queue.' });
  return queue;
}

/** One grant covers all of the stack's rules, because a function's resource policy holds only 20 KB. */
export function grantAccessToRules({ stack, target, deadLetters }: TriggerResources): void {
  const principal = new ServicePrincipal('events.amazonaws.com');
  const sourceArn = stack.formatArn({
    service: 'events',
    resource: 'rule',
    resourceName: `${prefixOf(stack.stackName)}*`,
  });
  target.addPermission('Rules', { principal, sourceArn });
  deadLetters.addToResourcePolicy(
    new PolicyStatement({
      principals: [principal],
      actions: ['sqs:SendMessage'],
      resources: [deadLetters.queueArn],
      conditions: { ArnLike: { 'aws:SourceArn': sourceArn } },
    }),
  );
}

export function addTriggers(scope: Construct, workflow: Workflow, resources: TriggerResources): void {
  const { stack, target, deadLetters, schedulerRole } = resources;
  for (const trigger of workflow.triggers) {
    checkBuckets(workflow, trigger, resources.buckets);
    const name = prefixOf(stack.stackName) + shortHash(`${workflow.name} ${trigger.id}`, 16);
    const state = trigger.enabled ? 'ENABLED' : 'DISABLED';
    const payload = (event: string): string =>
      `{"workflow":"${encodeURIComponent(workflow.name)}","trigger":"${trigger.id}","event":${event}}`;
    const delivery = { arn: target.functionArn, deadLetterConfig: { arn: deadLetters.queueArn } };

    if ('schedule' in trigger) {
      const input = payload(
        JSON.stringify({
          source: 'aws.scheduler',
          'detail-type': 'Scheduled Event',
          time: '<aws.scheduler.scheduled-time>',
        }),
      );
      new CfnSchedule(scope, trigger.id, {
        name,
        state,
        scheduleExpression: awsExpression(trigger.schedule),
        scheduleExpressionTimezone:
          'cron' in trigger.schedule ? canonicalTimeZone(trigger.schedule.timezone) : undefined,
        flexibleTimeWindow: { mode: 'OFF' },
        target: { ...delivery, roleArn: schedulerRole.roleArn, input },
      });
    } else {
      const eventPattern = 'pattern' in trigger ? trigger.pattern : uploadPattern(trigger.upload, resources.bucket);
      const inputTransformer = { inputTemplate: payload('<aws.events.event.json>') };
      new CfnRule(scope, trigger.id, {
        name,
        state,
        eventPattern,
        targets: [{ id: 'trigger', ...delivery, inputTransformer }],
      });
    }
  }
}

/** Intl accepts spellings such as europe/berlin, but EventBridge Scheduler accepts only the canonical name. */
function canonicalTimeZone(timeZone: string): string {
  return new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
}

function uploadPattern({ bucket, prefix }: BucketPrefix, stackBucket: Bucket): object {
  // The bucket's `eventBridgeEnabled` prop would add a custom resource.
  if (!bucket)
    (stackBucket.node.defaultChild as CfnBucket).notificationConfiguration = {
      eventBridgeConfiguration: { eventBridgeEnabled: true },
    };
  const encoded = new URLSearchParams({ prefix }).toString().slice('prefix='.length).replaceAll('%2F', '/');
  const key = [...new Set([prefix, encoded])].map((variant) => ({ prefix: variant }));
  return {
    source: ['aws.s3'],
    'detail-type': ['Object Created'],
    detail: { bucket: { name: [bucket ?? stackBucket.bucketName] }, ...(prefix && { object: { key } }) },
  };
}

function checkBuckets({ name }: Workflow, trigger: Trigger, granted: string[]): void {
  for (const bucket of ['upload' in trigger ? trigger.upload.bucket : undefined, trigger.uploads?.bucket]) {
    if (bucket === undefined || granted.includes(bucket)) continue;
    throw new InputError(
      `A trigger of ${name} names the bucket ${bucket}, which the stack may not read. Add it to the construct's buckets.`,
    );
  }
}
