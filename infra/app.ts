// What `cdk deploy` deploys in a checkout. Each setting is a context value, from cdk.json or from `-c name=value`.
import { App, Stack } from 'aws-cdk-lib';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { InputError } from '../shared/core/errors.ts';
import { Stepwright } from './stepwright.ts';

const app = new App();

function text(name: string): string | undefined {
  return app.node.tryGetContext(name) as string | undefined;
}

function list(name: string): string[] | undefined {
  const value = app.node.tryGetContext(name) as string | string[] | undefined;
  return typeof value === 'string'
    ? value
        .split(',')
        .map((item) => item.trim())
        .filter(Boolean)
    : value;
}

function number(name: string): number | undefined {
  const value: unknown = app.node.tryGetContext(name);
  return value === undefined ? undefined : Number(value);
}

try {
  const stack = new Stack(app, text('stack') ?? 'Stepwright');
  const topicArn = text('alarmTopic');
  new Stepwright(stack, 'Stepwright', {
    alarmTopic: topicArn === undefined ? undefined : Topic.fromTopicArn(stack, 'AlarmTopic', topicArn),
    workflows: list('workflows') ?? 'workflows',
    allowHosts: list('allowHosts'),
    model: text('model'),
    modelUrl: text('modelUrl'),
    buckets: list('buckets'),
    requestsPerSecond: number('requestsPerSecond'),
    maxRunners: number('maxRunners'),
    runnerMemoryMb: number('runnerMemoryMb'),
    fonts: text('fonts'),
  });
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  console.error(error.message);
  process.exit(2);
}
