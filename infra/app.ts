// The app that `cdk deploy` deploys from a checkout. Each setting is a context value, from cdk.json or `-c name=value`.
import { App, Stack } from 'aws-cdk-lib';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { InputError } from '../shared/core/errors.ts';
import { Stepwright, type StepwrightProps } from './stepwright.ts';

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

/** Each entry is NAME=agentcore, or NAME= and the name of a secret that has a CDP address. */
function browsersContext(stack: Stack): StepwrightProps['browsers'] {
  const entries = (listContext('browsers') ?? []).map((entry, index) => {
    const [, name = '', value] = /^([^=]+)=([\w/+=.@-]+)$/.exec(entry) ?? [];
    if (value === undefined)
      throw new InputError(
        "Each of browsers must be NAME=agentcore, or NAME= and a secret's name. An address goes in that secret.",
      );
    return [
      name,
      value === 'agentcore' ? value : Secret.fromSecretNameV2(stack, `BrowserAddress${index}`, value),
    ] as const;
  });
  return Object.fromEntries(entries);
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
    browsers: browsersContext(stack),
    fonts: stringContext('fonts'),
  });
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  console.error(error.message);
  process.exit(2);
}
