// What `cdk deploy` deploys in a checkout. Each setting is a context value, from cdk.json or from `-c name=value`.
import { App, Stack } from 'aws-cdk-lib';
import { InputError } from '../shared/core/errors.ts';
import { Stepwright } from './stepwright.ts';

const app = new App();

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
  const name = app.node.tryGetContext('stack') as string | undefined;
  new Stepwright(new Stack(app, name ?? 'Stepwright'), 'Stepwright', {
    workflows: list('workflows') ?? 'workflows',
    allowHosts: list('allowHosts'),
    buckets: list('buckets'),
    requestsPerSecond: number('requestsPerSecond'),
    maxRunners: number('maxRunners'),
    runnerMemoryMb: number('runnerMemoryMb'),
    fonts: app.node.tryGetContext('fonts') as string | undefined,
  });
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  console.error(error.message);
  process.exit(2);
}
