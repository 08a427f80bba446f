import type { IVpc, SubnetSelection } from 'aws-cdk-lib/aws-ec2';
import type { RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { ITopic } from 'aws-cdk-lib/aws-sns';

export interface StepwrightProps {
  /** A workflow's folder, or a folder of them, or a list of either. */
  readonly workflows: string | string[];
  /** Private addresses that runs may reach: HOST, HOST:PORT or a CIDR range. */
  readonly allowHosts?: string[];
  /** The model for workflows that name none: `bedrock:ID`, `anthropic:ID`, `openai:ID` or `openai-compatible:ID`. */
  readonly model?: string;
  /** The address of the server for `openai-compatible:` models. */
  readonly modelUrl?: string;
  /** The names of other S3 buckets that triggers may read, and that workflows may deliver to. */
  readonly buckets?: string[];
  /** What the API takes, with bursts of twice as many. Default 50. */
  readonly requestsPerSecond?: number;
  /** How many runs are worked on at once. The rest wait. Default 6, which suits a new account's 10 Lambda slots. */
  readonly maxRunners?: number;
  /** Default 3008, the most that a new account may have. */
  readonly runnerMemoryMb?: number;
  /** A folder of further fonts for the browser, such as those for CJK, Arabic or emoji. */
  readonly fonts?: string;
  /** Puts the runner in this network: for private hosts, or for a NAT gateway's fixed address. It must reach AWS's services from there. */
  readonly vpc?: IVpc;
  /** Default: the VPC's private subnets. */
  readonly vpcSubnets?: SubnetSelection;
  /** Is told when a run is not ok, and when the dead-letter queue is not empty. */
  readonly alarmTopic?: ITopic;
  /** Default one month. */
  readonly logRetention?: RetentionDays;
}
