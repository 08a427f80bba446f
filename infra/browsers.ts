// The stack's remote browsers: AgentCore's resources, and what the functions need to reach each browser.
import { Stack } from 'aws-cdk-lib';
import { CfnBrowserCustom } from 'aws-cdk-lib/aws-bedrockagentcore';
import { SecurityGroup } from 'aws-cdk-lib/aws-ec2';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { Function } from 'aws-cdk-lib/aws-lambda';
import { Construct } from 'constructs';
import { agentCorePrefix, browserVariable } from '../shared/browser/providers/remote/names.ts';
import { InputError } from '../shared/core/errors.ts';
import { shortHash } from '../shared/core/hash.ts';
import { secretReference } from '../shared/runtime/aws/function-settings.ts';
import { browserName } from '../shared/workflow/parse/browser-format.ts';
import type { FoundWorkflow } from '../shared/workflow/validate/find.ts';
import { acknowledgeWildcards } from './acknowledge.ts';
import type { Settings } from './settings.ts';

export function checkBrowsers({ browsers }: Settings, workflows: FoundWorkflow[]): void {
  const variables = new Set<string>();
  for (const [name, browser] of Object.entries(browsers)) {
    if (!browserName.safeParse(name).success)
      throw new InputError('browsers has a name that is not valid. Use up to 40 letters, digits, "-" and "_".');
    if (variables.has(browserVariable(name)))
      throw new InputError(`browsers has "${name}" twice, apart from case and hyphens. Rename one.`);
    // The value is not quoted, because it may be an address with a key in it.
    if (typeof browser === 'string' && (browser as string) !== 'agentcore')
      throw new InputError(`browsers.${name} must be 'agentcore', or a secret that has the browser's address.`);
    variables.add(browserVariable(name));
  }
  for (const { workflow } of workflows) {
    const { use } = workflow.browser;
    if (use !== undefined && !variables.has(browserVariable(use)))
      throw new InputError(`${workflow.name} uses the browser "${use}". Add it to the construct's browsers.`);
  }
}

/** The runner drives the browsers, and `finish` ends the sessions that are left. */
export function addBrowsers(scope: Construct, settings: Settings, runner: Function, finish: Function): void {
  const agentCoreArns: string[] = [];
  for (const [name, browser] of Object.entries(settings.browsers)) {
    let setting: string;
    if (browser === 'agentcore') {
      const { attrBrowserArn, attrBrowserId } = createAgentCoreBrowser(scope, name, settings);
      agentCoreArns.push(attrBrowserArn);
      setting = agentCorePrefix + attrBrowserId;
    } else {
      for (const reader of [runner, finish]) browser.grantRead(reader);
      setting = secretReference + (browser.secretFullArn ?? browser.secretName);
    }
    for (const user of [runner, finish]) user.addEnvironment(browserVariable(name), setting);
  }
  if (agentCoreArns.length === 0) return;

  // `finish` repeats a start to learn the id of a session whose runner died before storing it.
  const actions = ['Start', 'Get', 'Stop'].map((verb) => `bedrock-agentcore:${verb}BrowserSession`);
  for (const user of [runner, finish]) user.addToRolePolicy(new PolicyStatement({ actions, resources: agentCoreArns }));
  runner.addToRolePolicy(
    new PolicyStatement({ actions: ['bedrock-agentcore:ConnectBrowserAutomationStream'], resources: ['*'] }),
  );
  const policy = runner.role?.node.tryFindChild('DefaultPolicy');
  if (policy) acknowledgeWildcards(policy);
}

/** In a VPC it uses the runner's subnets, so that a site sees one address for the page and for `page.request`. */
function createAgentCoreBrowser(parent: Construct, name: string, { vpc, vpcSubnets }: Settings): CfnBrowserCustom {
  const scope = new Construct(parent, `Browser-${name}`);
  const { stackName } = Stack.of(scope);
  const vpcConfig = vpc && {
    subnets: vpc.selectSubnets(vpcSubnets).subnetIds,
    securityGroups: [new SecurityGroup(scope, 'SecurityGroup', { vpc }).securityGroupId],
  };
  // A change of network replaces the browser, and the new one cannot have the old one's name.
  const unique = shortHash(
    [stackName, name, vpc?.node.path, vpc?.selectSubnets(vpcSubnets).subnets.map(({ node }) => node.path)].join(),
    8,
  );
  return new CfnBrowserCustom(scope, 'Resource', {
    name: `${`${stackName}_${name}`.replaceAll('-', '_').slice(0, 39)}_${unique}`,
    networkConfiguration: vpcConfig ? { networkMode: 'VPC', vpcConfig } : { networkMode: 'PUBLIC' },
  });
}
