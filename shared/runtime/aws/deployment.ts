// A stack describes itself in one CloudFormation output, which points at its catalogue of workflows.
import { json } from 'node:stream/consumers';
import { CloudFormationClient, DescribeStacksCommand } from '@aws-sdk/client-cloudformation';
import { ignoreNamed, InputError, StepwrightError } from '../../core/errors.ts';
import type { Blobs } from '../../storage/ports.ts';
import { connect, type RetryPolicy } from './clients.ts';
import { deploymentOutput } from './names.ts';

export interface Deployment {
  format: 1;
  stack: string;
  table: string;
  bucket: string;
  /** The bucket of the CDK's assets, and the catalogue's key in it. */
  assets: string;
  catalogue: string;
  /** The ARN of a state machine without the name at its end. */
  machines: string;
  maxRunners: number;
  /** This is empty if the construct sets no model. */
  model: string;
  /** The names of the remote browsers. A stack of release 0.1.0 has no such list. */
  browsers?: string[];
}

export interface CatalogueEntry {
  name: string;
  version: string;
  /** The key of the workflow's files among the assets. */
  asset: string;
}

export interface Catalogue {
  format: 1;
  workflows: CatalogueEntry[];
}

export async function findDeployment(retries: RetryPolicy, stack: string): Promise<Deployment> {
  if (!/^[a-z][a-z\d-]{0,127}$/i.test(stack)) {
    throw new InputError(`"${stack}" is not a stack's name. Give the one that "cdk deploy" printed.`);
  }
  const client = connect(CloudFormationClient, retries);
  const found = await client
    .send(new DescribeStacksCommand({ StackName: stack }))
    .catch(ignoreNamed('ValidationError'));
  const [described] = found?.Stacks ?? [];
  if (!described) {
    const remedy = 'Check the name, AWS_REGION and AWS_PROFILE, or make it with "cdk deploy".';
    throw new InputError(`There is no stack "${stack}" in ${await client.config.region()}. ${remedy}`);
  }
  const output = described.Outputs?.find(({ OutputKey }) => OutputKey === deploymentOutput)?.OutputValue;
  if (output) return checkFormat(JSON.parse(output) as Deployment, stack);
  const remedy = 'Name the stack that holds the Stepwright construct, once its deploy has finished.';
  throw new InputError(`The stack "${stack}" (${described.StackStatus}) has no Stepwright in it. ${remedy}`);
}

export async function readCatalogue(assets: Blobs, { catalogue, stack }: Deployment): Promise<CatalogueEntry[]> {
  const stream = await assets.get(catalogue);
  if (!stream) throw missingAsset(stack);
  return checkFormat((await json(stream)) as Catalogue, stack).workflows;
}

export function missingAsset(stack: string): Error {
  const message = `An asset of the stack ${stack} is gone from the CDK's bucket. Run "cdk deploy --force".`;
  return new StepwrightError('MissingAssetError', message);
}

function checkFormat<T extends { format: number }>(value: T, stack: string): T {
  if (value.format === 1) return value;
  throw new InputError(`The stack ${stack} was deployed by a later release. Upgrade Stepwright.`);
}
