import { CfnOutput, NestedStack, Stack } from 'aws-cdk-lib';
import type { IRole } from 'aws-cdk-lib/aws-iam';
import type { ILogGroup } from 'aws-cdk-lib/aws-logs';
import { CfnStateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import type { Construct } from 'constructs';
import type { CatalogueEntry } from '../shared/runtime/aws/deployment.ts';
import { asciiName, functionName, machineName } from '../shared/runtime/aws/names.ts';
import { InputError } from '../shared/core/errors.ts';
import { formatCount, limits } from '../shared/core/limits.ts';
import { packBundle, versionOf } from '../shared/workflow/bundle/bundle.ts';
import type { FoundWorkflow } from '../shared/workflow/validate/find.ts';
import { edgesOf, pauses, type Workflow } from '../shared/workflow/model/graph.ts';
import { acknowledge } from './acknowledge.ts';
import { createFileAsset } from './assets.ts';
import { compile } from './compile.ts';

/** One workflow's state machine and files. Each workflow has a nested stack, as one template fits only about twenty. */
export class WorkflowStack extends NestedStack {
  readonly entry: CatalogueEntry;
  readonly workflow: Workflow;

  constructor(scope: Construct, { workflow, bundle }: FoundWorkflow, role: IRole, logGroup: ILogGroup) {
    super(scope, `Workflow-${asciiName(workflow.name, 60)}`);
    checkName(workflow);
    checkSize(workflow);
    this.workflow = workflow;
    const { stackName } = Stack.of(scope);
    const version = versionOf(bundle);
    const definition = compile(workflow, {
      partition: this.partition,
      dispatch: functionName(stackName, 'dispatch'),
      finish: functionName(stackName, 'finish'),
      version,
    });
    const machine = new CfnStateMachine(this, 'Machine', {
      stateMachineName: machineName(stackName, workflow.name),
      definitionString: JSON.stringify(definition),
      roleArn: role.roleArn,
      loggingConfiguration: {
        level: 'ERROR',
        includeExecutionData: false,
        destinations: [{ cloudWatchLogsLogGroup: { logGroupArn: logGroup.logGroupArn } }],
      },
    });
    acknowledge(machine, {
      SF1: "Errors are logged. Everything else is in the execution's history and in the run's record already.",
      SF2: 'A trace would end at the queue, before the runner that does the work.',
    });

    const asset = createFileAsset(this, 'Files', 'workflow', packBundle(bundle)).s3ObjectKey;
    new CfnOutput(this, 'Asset', { value: asset, description: '"cdk gc" deletes an asset that no template names.' });
    this.entry = { name: workflow.name, version, asset };
  }
}

function checkName({ name }: Workflow): void {
  if (!/[%?]/.test(name)) return;
  throw new InputError(`API Gateway cannot route the "%" or "?" in the name ${name}. Rename the workflow's folder.`);
}

function checkSize({ name, nodes }: Workflow): void {
  // A node that pauses adds two states, which take as much space as three transitions.
  const pausingNodes = [...nodes.values()].filter(pauses).length;
  const count = [...nodes.values()].flatMap(edgesOf).length + 3 * pausingNodes;
  if (count <= limits.deployedTransitions) return;
  const limit = `the ${formatCount(limits.deployedTransitions)} that a state machine holds`;
  throw new InputError(
    `The workflow ${name} has ${formatCount(count)} transitions, more than ${limit}. Split it in two.`,
  );
}
