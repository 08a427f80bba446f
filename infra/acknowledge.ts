import { Validations } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';

/** Tells cdk-nag, if the app uses it, why these rules of its AwsSolutions pack do not apply. */
export function acknowledge(scope: IConstruct, reasons: Record<string, string>): void {
  for (const [rule, reason] of Object.entries(reasons)) {
    Validations.of(scope).acknowledge({ id: `AwsSolutions-${rule}`, reason });
  }
}

/** Acknowledges the wildcards in one of our own roles or policies. Statements that a user adds are still checked. */
export function acknowledgeWildcards(policy: IConstruct): void {
  acknowledge(policy.node.defaultChild ?? policy, {
    IAM5:
      "Files, secrets and executions are created at run time, so they are granted by this stack's own prefix. " +
      '"*" is used only where AWS offers no narrower grant without a cycle: task tokens, log delivery, network interfaces, AgentCore\'s streams, ListSecrets and GetAccountSettings.',
  });
}
