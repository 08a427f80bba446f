import { App, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { Vpc } from 'aws-cdk-lib/aws-ec2';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { Stepwright } from 'stepwright/cdk';
import { expect, test } from 'vitest';
import { tempFolder } from '../support/folders.ts';
import { joined, synth, workflowsFolder } from '../support/synth.ts';
import { output } from '../support/workflows.ts';

const delivering = (deliver) => workflowsFolder({ job: { deliver, nodes: { end: output } } });

test('the runner alone joins the VPC, alarms go to the topic, and only a bucket that is delivered to can be written, with its key', () => {
  const stack = new Stack(new App({ outdir: tempFolder(), context: { 'aws:cdk:bundling-stacks': [] } }), 'Test');
  const props = {
    vpc: new Vpc(stack, 'Vpc', { maxAzs: 1 }),
    alarmTopic: new Topic(stack, 'Topic'),
    buckets: ['books', 'inbox'],
  };
  const { bucketReader, bucketWriter } = new Stepwright(stack, 'Stepwright', {
    workflows: delivering('s3://books/x'),
    ...props,
  });
  const key = new Key(stack, 'Key');
  key.grantDecrypt(bucketReader);
  key.grantEncryptDecrypt(bucketWriter);
  const all = (type) =>
    Object.values(Template.fromStack(stack).findResources(`AWS::${type}`)).map(({ Properties }) => Properties);

  expect(
    all('Lambda::Function')
      .filter(({ VpcConfig }) => VpcConfig)
      .map(({ FunctionName }) => FunctionName),
  ).toEqual(['Test_runner']);
  expect(all('CloudWatch::Alarm')).toMatchObject(
    ['RunFailures', 'ApproximateNumberOfMessagesVisible', 'RehearsalFailures'].map((MetricName) => ({
      MetricName,
      AlarmActions: [{ Ref: expect.stringContaining('Topic') }],
    })),
  );
  const statements = all('IAM::Role').flatMap(({ Policies }) => Policies[0].PolicyDocument.Statement);
  expect(statements.filter(({ Action }) => Action.includes('ec2:CreateNetworkInterface'))).toHaveLength(1);
  const written = statements
    .filter(({ Action }) => Action.includes('s3:PutObject'))
    .map(({ Resource }) => joined(Resource));
  expect(written.filter((arn) => String(arn).startsWith('arn:'))).toEqual(['arn:aws:s3:::books/*']);
  expect(
    all('IAM::Policy').map(({ Roles, PolicyDocument }) => [Roles[0].Ref, PolicyDocument.Statement[0].Action]),
  ).toEqual([
    [expect.stringContaining('finish'), expect.arrayContaining(['kms:Decrypt', 'kms:GenerateDataKey*'])],
    [expect.stringContaining('trigger'), 'kms:Decrypt'],
  ]);
});

test.each([
  ['s3://other/x', "Add it to the construct's buckets"],
  ['results/', 'a stack has none'],
  ['${variables.folder}', 'Data could choose any folder'],
])('deliver: %s is refused', (deliver, remedy) => {
  expect(() => synth({ workflows: delivering(deliver), buckets: ['books'] })).toThrow(remedy);
});
