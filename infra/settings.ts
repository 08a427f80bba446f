import fs from 'node:fs';
import { RetentionDays } from 'aws-cdk-lib/aws-logs';
import { checkedModel, checkedModelUrl } from '../shared/agent/model.ts';
import { InputError } from '../shared/core/errors.ts';
import { limits } from '../shared/core/limits.ts';
import { checkLambdaAllowance } from '../shared/network/lambda-policy.ts';
import type { StepwrightProps } from './props.ts';

export type Settings = Required<Omit<StepwrightProps, 'workflows' | 'alarmTopic' | Optional>> &
  Pick<StepwrightProps, Optional>;

type Optional = 'fonts' | 'vpc' | 'vpcSubnets';

/** The props, checked and with their defaults. */
export function settingsOf(props: StepwrightProps): Settings {
  const {
    allowHosts = [],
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
  const odd = buckets.find((name) => !/^[a-z\d][a-z\d.-]{1,61}[a-z\d]$/.test(name));
  if (odd !== undefined) throw new InputError(`buckets has "${odd}". Give each bucket's plain name.`);
  if (buckets.length > limits.deployedBuckets) {
    throw new InputError(
      `buckets has more than the ${limits.deployedBuckets} names that an IAM policy has room for. Make two stacks.`,
    );
  }
  allowHosts.forEach(checkLambdaAllowance);
  if (Buffer.byteLength(allowHosts.join(',')) > limits.allowHostsBytes) {
    throw new InputError(
      `allowHosts is over its limit of ${limits.allowHostsBytes} characters. Use ranges such as 10.0.0.0/8.`,
    );
  }
  if (fonts !== undefined && !fs.statSync(fonts, { throwIfNoEntry: false })?.isDirectory()) {
    throw new InputError(`fonts is "${fonts}", which is not a folder. Name a folder of font files.`);
  }
  const model = checkedModel('model', props.model) ?? '';
  const modelUrl = checkedModelUrl('modelUrl', props.modelUrl) ?? '';
  return {
    vpc: props.vpc,
    vpcSubnets: props.vpcSubnets,
    model,
    modelUrl,
    allowHosts,
    buckets,
    requestsPerSecond,
    maxRunners,
    runnerMemoryMb,
    fonts,
    logRetention,
  };
}

function checkRange(name: string, value: number, least: number, most: number): void {
  if (Number.isInteger(value) && value >= least && value <= most) return;
  throw new InputError(`${name} is ${value}. Give a whole number from ${least} to ${most}.`);
}
