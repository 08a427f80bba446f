import { Duration, Stack } from 'aws-cdk-lib';
import { ComparisonOperator, Metric, TreatMissingData } from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';

export function createAlarms(scope: Construct, topic: ITopic, deadLetters: IQueue): void {
  const { stackName } = Stack.of(scope);
  const period = Duration.minutes(1);
  const sumOf = (metricName: string): Metric =>
    new Metric({
      namespace: 'Stepwright',
      metricName,
      dimensionsMap: { service: stackName },
      statistic: 'Sum',
      period,
    });
  const alarms: [string, Metric, string][] = [
    [
      'RunFailures',
      sumOf('RunFailures'),
      `A run did not succeed. To list the runs: stepwright runs --stack ${stackName}`,
    ],
    [
      'DeadLetterAlarm',
      deadLetters.metricApproximateNumberOfMessagesVisible({ period }),
      "A trigger's event could not be handled, and is in the dead-letter queue.",
    ],
    [
      'RehearsalFailures',
      sumOf('RehearsalFailures'),
      `A rehearsal failed, so its site may have changed. To list the runs: stepwright runs --stack ${stackName}`,
    ],
  ];
  for (const [id, metric, alarmDescription] of alarms) {
    metric
      .createAlarm(scope, id, {
        alarmDescription,
        threshold: 1,
        evaluationPeriods: 1,
        comparisonOperator: ComparisonOperator.GREATER_THAN_OR_EQUAL_TO_THRESHOLD,
        treatMissingData: TreatMissingData.NOT_BREACHING,
      })
      .addAlarmAction(new SnsAction(topic));
  }
}
