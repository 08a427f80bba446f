import { LambdaPolicy } from '../shared/network/lambda-policy.ts';
import { setting } from '../shared/runtime/aws/function-settings.ts';

export const policy = new LambdaPolicy(
  setting('allowHosts').split(',').filter(Boolean),
  process.env.AWS_LAMBDA_RUNTIME_API ?? '',
);
