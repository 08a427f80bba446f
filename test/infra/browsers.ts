import { App, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { Vpc } from 'aws-cdk-lib/aws-ec2';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Stepwright } from 'stepwright/cdk';
import { expect, test } from 'vitest';
import { tempFolder } from '../support/folders.ts';
import { synth, workflowsFolder } from '../support/synth.ts';
import { output } from '../support/workflows.ts';

const using = (use) => workflowsFolder({ job: { browser: { use }, nodes: { only: output } } });

test("AgentCore's browser is in the runner's subnets, and a CDP address stays in its secret", () => {
  const stack = new Stack(new App({ outdir: tempFolder(), context: { 'aws:cdk:bundling-stacks': [] } }), 'My-Stack');
  const browsers = { 'in-aws': 'agentcore', office: Secret.fromSecretNameV2(stack, 'Office', 'browsers/office') };
  new Stepwright(stack, 'Stepwright', { workflows: using('in-aws'), browsers, vpc: new Vpc(stack, 'Vpc') });
  const template = Template.fromStack(stack);
  const all = (type) => Object.values(template.findResources(`AWS::${type}`)).map(({ Properties }) => Properties);
  const users = all('Lambda::Function').filter(({ Environment }) => Environment.Variables.STEPWRIGHT_BROWSER_IN_AWS);
  expect(
    users.map(({ FunctionName, Environment }) => [FunctionName, Environment.Variables.STEPWRIGHT_BROWSER_OFFICE]),
  ).toEqual([
    ['My-Stack_runner', 'secret:browsers/office'],
    ['My-Stack_finish', 'secret:browsers/office'],
  ]);
  expect(all('BedrockAgentCore::BrowserCustom')).toMatchObject([
    {
      Name: expect.stringMatching(/^[a-zA-Z]\w{0,47}$/),
      NetworkConfiguration: { NetworkMode: 'VPC', VpcConfig: { Subnets: users[0].VpcConfig.SubnetIds } },
    },
  ]);
});

test.each([
  [{}, 'job uses the browser "office"'],
  [{ office: 'wss://browsers.example/?key=hunter2' }, /^browsers.office must be 'agentcore', or a secret(?!.*hunter2)/],
  [{ office: 'agentcore', OFFICE: 'agentcore' }, 'twice'],
  [{ 'an office': 'agentcore' }, 'not valid'],
  [Object.fromEntries([...'abcdefghijklm'].map((name) => [name, 'agentcore'])), 'Only 12 browsers fit'],
])('the browsers %j are refused', (browsers, message) => {
  expect(() => synth({ workflows: using('office'), browsers })).toThrow(message);
});
