// The app that `cdk deploy` deploys from a checkout. Each setting is a context value, from cdk.json or `-c name=value`.
import { App, Stack } from 'aws-cdk-lib';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { InputError } from '../shared/core/errors.ts';
import { Stepwright } from './stepwright.ts';

const app = new App();

function stringContext(name: string): string | undefined {
  return app.node.tryGetContext(name) as string | undefined;
}

function listContext(name: string): string[] | undefined {
  const value = app.node.tryGetContext(name) as string | string[] | undefined;
  if (typeof value !== 'string') return value;
  return value.split(',').flatMap((item) => item.trim() || []);
}

function numberContext(name: string): number | undefined {
  const value: unknown = app.node.tryGetContext(name);
  return value === undefined ? undefined : Number(value);
}

try {
  const stack = new Stack(app, stringContext('stack') ?? 'Stepwright');
  const topicArn = stringContext('alarmTopic');
  new Stepwright(stack, 'Stepwright', {
    alarmTopic: topicArn === undefined ? undefined : Topic.fromTopicArn(stack, 'AlarmTopic', topicArn),
    workflows: listContext('workflows') ?? 'workflows',
    allowHosts: listContext('allowHosts'),
    model: stringContext('model'),
    modelUrl: stringContext('modelUrl'),
    buckets: listContext('buckets'),
    requestsPerSecond: numberContext('requestsPerSecond'),
    maxRunners: numberContext('maxRunners'),
    runnerMemoryMb: numberContext('runnerMemoryMb'),
    fonts: stringContext('fonts'),
  });
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  console.error(error.message);
  process.exit(2);
}
