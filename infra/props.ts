import type { IVpc, SubnetSelection } from 'aws-cdk-lib/aws-ec2';
import type { RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { ITopic } from 'aws-cdk-lib/aws-sns';

export interface StepwrightProps {
  /** A workflow's folder, or a folder of them, or a list of either. */
  readonly workflows: string | string[];
  /** Private addresses that runs may reach: HOST, HOST:PORT or a CIDR range. */
  readonly allowHosts?: string[];
  /** The model for workflows that name none: `bedrock:ID`, `anthropic:ID`, `openai:ID` or `openai-compatible:ID`. */
  readonly model?: string;
  /** The URL of the server for `openai-compatible:` models. */
  readonly modelUrl?: string;
  /** The names of other S3 buckets that triggers may read, and that workflows may deliver to. */
  readonly buckets?: string[];
  /** The API's rate limit. Bursts may be twice as large. Default 50. */
  readonly requestsPerSecond?: number;
  /** How many runs execute at once. The rest wait. Default 6, which suits a new account's Lambda concurrency of 10. */
  readonly maxRunners?: number;
  /** The runner's memory. Default 3008, the most that a new account allows. */
  readonly runnerMemoryMb?: number;
  /**
   * Remote browsers, by the names that workflows give in `browser.use`. `'agentcore'` makes a Bedrock AgentCore
   * Browser in this stack. A secret has the CDP address of any other, as plain text.
   */
  readonly browsers?: Record<string, 'agentcore' | ISecret>;
  /** A folder of extra fonts for the browser, such as those for CJK, Arabic or emoji. */
  readonly fonts?: string;
  /** Puts the runner in this VPC, for private hosts or a NAT gateway's fixed address. It must reach AWS services. */
  readonly vpc?: IVpc;
  /** The runner's subnets. Default: the VPC's private subnets. */
  readonly vpcSubnets?: SubnetSelection;
  /** Receives an alarm when a run does not succeed, and when the dead-letter queue is not empty. */
  readonly alarmTopic?: ITopic;
  /** How long CloudWatch keeps the logs. Default one month. */
  readonly logRetention?: RetentionDays;
}
