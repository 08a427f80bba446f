// Lists the models that a stack uses, and builds the IAM grants for those on Bedrock.
import type { Stack } from 'aws-cdk-lib';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { splitModelName } from '../shared/agent/model.ts';
import { InputError } from '../shared/core/errors.ts';
import { limits } from '../shared/core/limits.ts';
import type { FoundWorkflow } from '../shared/workflow/validate/find.ts';
import { modelsNamedIn } from '../shared/workflow/model/model-use.ts';
import type { Settings } from './settings.ts';

/** An id with one of these prefixes is an inference profile, which routes calls to its model in several regions. */
const regionPrefix = /^(us|us-gov|eu|apac|jp|au|ca|in|global)\./;

const isOnBedrock = (name: string): boolean => name.startsWith('bedrock:');

export function modelsOf({ model, modelUrl }: Settings, workflows: FoundWorkflow[]): string[] {
  const models = [...new Set([model, ...workflows.flatMap(({ workflow }) => modelsNamedIn(workflow))])];
  const compatible = models.find((name) => name.startsWith('openai-compatible:'));
  if (compatible && !modelUrl)
    throw new InputError(`The model ${compatible} has no server URL. Set the construct's modelUrl.`);
  if (models.filter(isOnBedrock).length > limits.deployedBedrockModels) {
    throw new InputError(
      `The workflows use more than the ${limits.deployedBedrockModels} Bedrock models that fit in an IAM policy. Make two stacks.`,
    );
  }
  return models;
}

export function bedrockGrants(stack: Stack, models: string[]): PolicyStatement[] {
  const invoke = (resource: string, conditions?: Record<string, object>): PolicyStatement =>
    new PolicyStatement({ actions: ['bedrock:InvokeModel'], resources: [resource], conditions });
  const modelArn = (region: string, id: string): string =>
    `arn:${stack.partition}:bedrock:${region}::foundation-model/${id}`;

  return models.filter(isOnBedrock).flatMap((name) => {
    const { id } = splitModelName(name);
    const isProfile = regionPrefix.test(id);
    const arn = id.startsWith('arn:')
      ? id
      : isProfile
        ? stack.formatArn({ service: 'bedrock', resource: 'inference-profile', resourceName: id })
        : modelArn(stack.region, id);
    if (!isProfile && !id.includes('inference-profile/')) return [invoke(arn)];
    // A profile's ARN does not name its model, so in that case only the condition narrows the grant.
    const model = modelArn('*', isProfile ? id.replace(regionPrefix, '') : '*');
    return [invoke(arn), invoke(model, { StringEquals: { 'bedrock:InferenceProfileArn': arn } })];
  });
}
