import fs from 'node:fs';
import { RetentionDays } from 'aws-cdk-lib/aws-logs';
import { checkedModel, checkedModelUrl } from '../shared/agent/model.ts';
import { InputError } from '../shared/core/errors.ts';
import { limits } from '../shared/core/limits.ts';
import { checkLambdaAllowedHost } from '../shared/network/lambda-policy.ts';
import { bucketIn } from '../shared/workflow/model/destination.ts';
import type { FoundWorkflow } from '../shared/workflow/validate/find.ts';
import type { StepwrightProps } from './props.ts';

type DefaultedProps = Exclude<keyof StepwrightProps, 'alarmTopic' | 'fonts' | 'vpc' | 'vpcSubnets'>;
export type Settings = StepwrightProps & Required<Pick<StepwrightProps, DefaultedProps>>;

/** Validates the props and fills in their defaults. */
export function settingsOf(props: StepwrightProps): Settings {
  const {
    allowHosts = [],
    browsers = {},
    buckets = [],
    requestsPerSecond = limits.requestsPerSecond,
    maxRunners = 6,
    runnerMemoryMb = 3008,
    fonts,
    logRetention = RetentionDays.ONE_MONTH,
  } = props;
  checkRange('maxRunners', maxRunners, 2, 1000);
  checkRange('runnerMemoryMb', runnerMemoryMb, 1536, 10_240);
  checkRange('requestsPerSecond', requestsPerSecond, 1, 2500);
  const invalid = buckets.find((name) => !/^[a-z\d][a-z\d.-]{1,61}[a-z\d]$/.test(name));
  if (invalid !== undefined)
    throw new InputError(
      `buckets has "${invalid}", which is not a bucket name. Use the name alone, not an ARN or a URL.`,
    );
  if (buckets.length > limits.deployedBuckets) {
    throw new InputError(
      `buckets has more than the ${limits.deployedBuckets} names that fit in an IAM policy. Make two stacks.`,
    );
  }
  allowHosts.forEach(checkLambdaAllowedHost);
  if (Buffer.byteLength(allowHosts.join(',')) > limits.allowHostsBytes) {
    throw new InputError(
      `allowHosts is over its limit of ${limits.allowHostsBytes} characters. Use ranges such as 10.0.0.0/8.`,
    );
  }
  const browserRoom = limits.allowHostsBytes - Buffer.byteLength(allowHosts.join(','));
  const maxBrowsers = Math.floor(browserRoom / limits.browserSettingBytes);
  if (Object.keys(browsers).length > maxBrowsers)
    throw new InputError(
      `Only ${maxBrowsers} browsers fit in a function's settings. Name fewer, or shorten allowHosts.`,
    );
  if (fonts !== undefined && !fs.statSync(fonts, { throwIfNoEntry: false })?.isDirectory()) {
    throw new InputError(`fonts is "${fonts}", which is not a folder. Set it to a folder of font files.`);
  }
  const model = checkedModel('model', props.model) ?? '';
  const modelUrl = checkedModelUrl('modelUrl', props.modelUrl) ?? '';
  return {
    ...props,
    model,
    modelUrl,
    allowHosts,
    browsers,
    buckets,
    requestsPerSecond,
    maxRunners,
    runnerMemoryMb,
    logRetention,
  };
}

function checkRange(name: string, value: number, min: number, max: number): void {
  if (Number.isInteger(value) && value >= min && value <= max) return;
  throw new InputError(`${name} is ${value}. Give a whole number from ${min} to ${max}.`);
}

/** Returns the buckets that the workflows can deliver to. A name built from a run's data can be any of `buckets`. */
export function deliveryBucketsOf(workflows: FoundWorkflow[], buckets: string[]): string[] {
  const named = workflows.flatMap(({ workflow: { name, deliver } }) => {
    if (deliver === undefined) return [];
    const bucket = bucketIn(deliver);
    if (bucket === undefined)
      throw new InputError(`${name} delivers to a folder, and a stack has none. Set deliver to s3://bucket/prefix.`);
    if (bucket.includes('${')) return buckets;
    if (buckets.includes(bucket)) return [bucket];
    throw new InputError(
      `${name} delivers to the bucket ${bucket}, which the stack may not write to. Add it to the construct's buckets.`,
    );
  });
  return [...new Set(named)];
}
