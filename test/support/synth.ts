// Synthesizes the construct as its users get it, from the package's export.
import fs from 'node:fs';
import path from 'node:path';
import { App, Stack } from 'aws-cdk-lib';
import { Stepwright } from 'stepwright/cdk';
import { tempFolder } from './folders.ts';
import { output, workflowFiles } from './workflows.ts';

/** A folder of workflows, from their definitions by name. */
export function workflowsFolder(workflows) {
  const files = Object.entries(workflows).flatMap(([name, workflow]) =>
    Object.entries(workflowFiles(workflow)).map(([file, content]) => [`${name}/${file}`, content]),
  );
  return tempFolder(Object.fromEntries(files));
}

/** Copying the runner's files is slow, so it is done only `withAssets`. */
export function synth(props, { name = 'Test', withAssets = false, before } = {}) {
  const outdir = tempFolder();
  const app = new App({ outdir, context: withAssets ? {} : { 'aws:cdk:bundling-stacks': [] } });
  before?.(app);
  new Stepwright(new Stack(app, name), 'Stepwright', { workflows: 'workflows', ...props });
  const { template, messages } = app.synth().getStackByName(name);
  const files = fs
    .readdirSync(outdir)
    .filter((file) => file.endsWith('.template.json'))
    .map((file) => path.join(outdir, file));
  const resources = files.flatMap((file) => Object.values(JSON.parse(fs.readFileSync(file, 'utf8')).Resources));
  const all = (type) => resources.filter(({ Type }) => Type === `AWS::${type}`);
  const definitions = all('StepFunctions::StateMachine').map(({ Properties }) =>
    JSON.parse(joined(Properties.DefinitionString)),
  );
  return { outdir, files, template, messages, all, definitions };
}

/** A template's text, with what CloudFormation would fill in for the account. */
export function joined(value) {
  const known = { 'AWS::Partition': 'aws', 'AWS::Region': 'us-east-1', 'AWS::AccountId': '123456789012' };
  return value['Fn::Join']?.[1].map(joined).join('') ?? known[value.Ref] ?? value;
}

/** Each node has `exits` transitions: to the next node, and to others. */
export function longWorkflow(length, exits = 2) {
  const key = (index) => (index < length - 1 ? `node_${index}` : 'done');
  const nodes = Array.from({ length: length - 1 }, (_, index) => [
    key(index),
    {
      name: `Number ${index} of the many steps of a long job`,
      run: 'module.exports = async () => {};',
      transitions: Array.from({ length: exits }, (_, exit) => ({
        to: key(exit ? (index + exit + 1) % (length - 1) : index + 1),
        selector: `#exit-${exit}`,
      })),
    },
  ]);
  return { nodes: { ...Object.fromEntries(nodes), done: output } };
}
