// What the offline cloud would not notice if it were wrong.
import fs from 'node:fs';
import path from 'node:path';
import { Stack, Validations } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { Bucket } from 'aws-cdk-lib/aws-s3';
import { AwsSolutionsChecks } from 'cdk-nag';
import { Stepwright } from 'stepwright/cdk';
import { expect, test } from 'vitest';
import { limits, MB } from '../../shared/core/limits.ts';
import { filesUnder, tempFolder } from '../support/folders.ts';
import { joined, longWorkflow, synth, workflowsFolder } from '../support/synth.ts';
import { inARow, output } from '../support/workflows.ts';

let examples;
/** The stack with the default props. Tests only read it, so they share it. */
const ofTheExamples = () => (examples ??= synth());
const longBuckets = (length) => Array.from({ length }, (_, index) => String(index).padEnd(63, 'b'));

test('the data is encrypted, private, recoverable and retained, under ids that must never change', () => {
  const { Resources } = ofTheExamples().template;
  const retained = Object.entries(Resources).filter(
    ([, { DeletionPolicy }]) => DeletionPolicy === 'RetainExceptOnCreate',
  );
  expect(Object.fromEntries(retained)).toEqual({
    StepwrightTable96712391: expect.objectContaining({
      Properties: expect.objectContaining({
        BillingMode: 'PAY_PER_REQUEST',
        PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true },
      }),
    }),
    StepwrightBucket1BF11ECD: expect.objectContaining({
      Properties: expect.objectContaining({
        BucketEncryption: {
          ServerSideEncryptionConfiguration: [{ ServerSideEncryptionByDefault: { SSEAlgorithm: 'AES256' } }],
        },
        PublicAccessBlockConfiguration: {
          BlockPublicAcls: true,
          BlockPublicPolicy: true,
          IgnorePublicAcls: true,
          RestrictPublicBuckets: true,
        },
      }),
    }),
  });
});

test('the functions fit a new account', () => {
  const { all } = ofTheExamples();
  const functions = all('Lambda::Function').map(({ Properties }) => Properties);
  expect(functions).toMatchObject([
    { FunctionName: 'Test_dispatch', Runtime: 'nodejs24.x' },
    {
      FunctionName: 'Test_runner',
      Architectures: ['x86_64'],
      MemorySize: 3008,
      EphemeralStorage: { Size: 4096 },
      Timeout: 900,
    },
    { FunctionName: 'Test_finish' },
    { FunctionName: 'Test_api' },
    { FunctionName: 'Test_trigger' },
  ]);
  expect(functions.filter((each) => 'ReservedConcurrentExecutions' in each)).toEqual([]);
  expect(functions.map(({ RecursiveLoop }) => RecursiveLoop)).toEqual([
    'Allow',
    'Allow',
    'Allow',
    undefined,
    undefined,
  ]);
  expect(all('Lambda::EventSourceMapping')).toMatchObject([
    { Properties: { BatchSize: 1, ScalingConfig: { MaximumConcurrency: 6 } } },
  ]);
  expect(all('SQS::Queue')[0].Properties.VisibilityTimeout).toBeGreaterThan(900);
});

test("finish hears of this stack's broken executions, and sweeps every five minutes", () => {
  const [ended, sweep] = synth({ workflows: 'workflows/file-claims' })
    .all('Events::Rule')
    .map(({ Properties }) => Properties);
  const { status, stateMachineArn } = ended.EventPattern.detail;
  expect(status).toEqual(['FAILED', 'TIMED_OUT', 'ABORTED']);
  expect(joined(stateMachineArn[0].prefix)).toBe('arn:aws:states:us-east-1:123456789012:stateMachine:Test_');
  expect(sweep.ScheduleExpression).toBe('rate(5 minutes)');
  for (const { Targets } of [ended, sweep]) expect(JSON.stringify(Targets)).toContain('StepwrightfinishFunction');
});

test('cdk-nag finds nothing that is not acknowledged, and does find a bare bucket', () => {
  const nagging = (app) => Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
  expect(() => synth({}, { before: nagging })).not.toThrow();
  const withABucket = (app) => [nagging(app), new Bucket(new Stack(app, 'Other'), 'Bare')];
  expect(() => synth({}, { before: withABucket })).toThrow();
});

test("the runner's asset is under 120 MB and every other under 5 MB", () => {
  const { outdir } = synth(
    { workflows: 'workflows/file-claims', fonts: tempFolder({ 'extra.ttf': 'A font' }) },
    { withAssets: true },
  );
  const assets = fs
    .readdirSync(outdir)
    .filter((name) => name.startsWith('asset.'))
    .map((name) => path.join(outdir, name));
  const sizeOf = (asset) =>
    (fs.statSync(asset).isFile() ? [asset] : filesUnder(asset)).reduce((sum, file) => sum + fs.statSync(file).size, 0);
  const [runner, ...others] = assets.sort((a, b) => sizeOf(b) - sizeOf(a));
  console.log(`Assets, in MB: ${assets.map((asset) => (sizeOf(asset) / MB).toFixed(1)).join(', ')}`);
  expect(fs.readdirSync(`${runner}/fonts`)).toEqual(['extra.ttf']);
  expect(sizeOf(runner)).toBeLessThan(120 * MB);
  expect(others).toHaveLength(6);
  expect(sizeOf(others[0])).toBeLessThan(5 * MB);
});

test.each([
  ['a workflow of 200 nodes', { long: longWorkflow(200) }],
  ['30 workflows', Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`job-${index}`, longWorkflow(20, 3)]))],
])('%s: no size warning, and no environment that grows', (_name, workflows) => {
  const { files, messages, definitions, all } = synth({ workflows: workflowsFolder(workflows) });
  expect([definitions.length, messages]).toEqual([Object.keys(workflows).length, []]);
  // The CDK warns from 80% of CloudFormation's 1 MB.
  expect(Math.max(...files.map((file) => fs.statSync(file).size))).toBeLessThan(800_000);
  const environments = (functions) => functions.map(({ Properties }) => JSON.stringify(Properties.Environment).length);
  expect(environments(all('Lambda::Function'))).toEqual(environments(ofTheExamples().all('Lambda::Function')));
});

test('two stacks with long, like names share no name, and no name passes its limit', () => {
  const workflows = workflowsFolder({
    [`prüfung-${'x'.repeat(50)}-a`]: { nodes: { only: output } },
    [`prüfung-${'x'.repeat(50)}-b`]: { nodes: { only: output } },
  });
  const names = ['A', 'B'].flatMap((end) => {
    const { all } = synth({ workflows }, { name: `${'Long'.repeat(25)}${end}` });
    return [...all('Lambda::Function'), ...all('StepFunctions::StateMachine')].map(
      ({ Properties }) => Properties.FunctionName ?? Properties.StateMachineName,
    );
  });
  expect(new Set(names).size).toBe(14);
  expect(names.filter((name) => !/^[\w-]{1,80}$/.test(name) || /^.{57,}_[a-z]+$/.test(name))).toEqual([]);
});

test.each([
  [{ maxRunners: 1 }, 'maxRunners is 1. Give a whole number from 2 to 1000.'],
  [{ runnerMemoryMb: NaN }, 'runnerMemoryMb is NaN'],
  [{ allowHosts: ['169.254.169.254'] }, 'Link-local addresses can never be allowed'],
  [{ allowHosts: ['localhost'] }, 'Name one HOST:PORT'],
  [{ buckets: longBuckets(limits.deployedBuckets + 1) }, 'Make two stacks'],
  [{ fonts: 'nowhere' }, 'is not a folder'],
  [{ workflows: 'nowhere' }, 'nowhere'],
  [{ workflows: [] }, 'There is no workflow'],
  [{ workflows: ['workflows', 'workflows/file-claims'] }, 'are both "file-claims"'],
])('the props %j are refused', (props, message) => {
  expect(() => synth(props)).toThrow(message);
});

test('the largest workflow fits a template, and one more transition is refused', () => {
  const chain = (transitions) => ({ workflows: workflowsFolder({ long: longWorkflow(transitions + 1, 1) }) });
  const { files } = synth(chain(limits.deployedTransitions), { name: 'Long'.repeat(10) });
  expect(Math.max(...files.map((file) => fs.statSync(file).size))).toBeLessThan(1_000_000);
  expect(() => synth(chain(limits.deployedTransitions + 1))).toThrow('Split it in two');
});

test('so does one with the most fan-outs', () => {
  const length = limits.deployedTransitions / 5;
  const each = (index) => ({
    name: `Number ${index} of the many steps of a long job`,
    type: 'each',
    items: [],
    flow: 'done',
    next: index + 1 < length ? `n${index + 1}` : 'done',
  });
  const nodes = {
    ...Object.fromEntries(Array.from({ length }, (_, index) => [`n${index}`, each(index)])),
    done: output,
  };
  const { files } = synth({ workflows: workflowsFolder({ wide: { nodes } }) }, { name: 'Long'.repeat(10) });
  expect(Math.max(...files.map((file) => fs.statSync(file).size))).toBeLessThan(1_000_000);
});

test("the most buckets and models fit IAM's policies, and one more model is refused", () => {
  const asking = (_, index) => ({
    type: 'llm',
    model: `bedrock:global.anthropic.claude-sonnet-4-5-${20250900 + index}-v1:0`,
    prompts: [{ role: 'user', content: 'Hi' }],
  });
  const withModels = (length) => {
    const nodes = inARow(Object.fromEntries(Array.from({ length }, asking).map((node, index) => [`n${index}`, node])));
    const workflows = workflowsFolder({ most: { deliver: 's3://${variables.bucket}', nodes } });
    return synth({ workflows, buckets: longBuckets(limits.deployedBuckets) }, { name: 'Long'.repeat(32) });
  };
  const longest = { 'AWS::Partition': 'aws-us-gov', 'AWS::Region': 'ap-southeast-1', 'AWS::AccountId': '1'.repeat(12) };
  const filledIn = (value) =>
    value['Fn::Join']?.[1].map(filledIn).join('') ??
    longest[value.Ref] ??
    (value.Ref || value['Fn::GetAtt'] || value['Fn::Sub'] ? 'x'.repeat(100) : value);
  const sizeOf = ({ PolicyDocument }) => JSON.stringify(PolicyDocument, (_key, value) => filledIn(value)).length;

  const { all } = withModels(limits.deployedBedrockModels);
  expect(sizeOf(all('IAM::ManagedPolicy')[0].Properties)).toBeLessThan(6144);
  expect(Math.max(...all('IAM::Role').map(({ Properties }) => sizeOf(Properties.Policies[0])))).toBeLessThan(10_240);
  expect(() => withModels(limits.deployedBedrockModels + 1)).toThrow('Make two stacks');
});

test('a name that API Gateway would garble is refused', () => {
  const workflows = workflowsFolder({ '100%': { nodes: { only: output } } });
  expect(() => synth({ workflows })).toThrow("Rename the workflow's folder");
});

test('a second construct in one stack is refused', () => {
  const before = (app) => {
    const stack = new Stack(app, 'Twice');
    for (const id of ['First', 'Second']) new Stepwright(stack, id, { workflows: 'workflows' });
  };
  expect(() => synth({}, { before })).toThrow('has a Stepwright already');
});

test('the API is throttled, and all of it goes to one function', () => {
  const { all, template } = synth({ requestsPerSecond: 5 });
  expect([all('ApiGatewayV2::Stage'), all('ApiGatewayV2::Route'), all('ApiGatewayV2::Integration')]).toMatchObject([
    [{ Properties: { DefaultRouteSettings: { ThrottlingRateLimit: 5, ThrottlingBurstLimit: 10 } } }],
    [{ Properties: { RouteKey: '$default' } }],
    [{ Properties: { PayloadFormatVersion: '2.0' } }],
  ]);
  expect(template.Outputs.ApiUrl.Value['Fn::GetAtt'][1]).toBe('ApiEndpoint');
  // The runner's environment has the API's address. Reading a template fails if its resources form a cycle.
  expect(() => Template.fromJSON(template)).not.toThrow();
});

test("the examples' triggers are a schedule that is off and three rules, which send the samples' payloads and have a dead-letter queue", () => {
  const { all } = ofTheExamples();
  const [{ Properties: schedule }] = all('Scheduler::Schedule');
  const rules = all('Events::Rule')
    .map(({ Properties }) => Properties)
    .filter(({ Name }) => Name?.startsWith('Test_'));
  expect(schedule).toMatchObject({
    State: 'DISABLED',
    ScheduleExpression: 'cron(0 2 ? * 2-6 *)',
    ScheduleExpressionTimezone: 'Europe/Berlin',
  });
  expect(rules.map(({ EventPattern }) => EventPattern)).toMatchObject([
    {
      source: ['aws.s3'],
      'detail-type': ['Object Created'],
      detail: { object: { key: [{ prefix: 'inbox/wanted/' }] } },
    },
    { detail: { object: { key: [{ prefix: 'inbox/claims/' }] } } },
    { source: ['billing'], 'detail-type': ['Invoice Due'] },
  ]);
  const samples = ['schedule', 'upload', 'event'].map((name) =>
    JSON.parse(fs.readFileSync(`events/trigger-${name}.json`, 'utf8')),
  );
  const sent = [
    schedule.Target.Input.replace('<aws.scheduler.scheduled-time>', samples[0].event.time),
    ...[rules[0], rules[2]].map(({ Targets }, index) =>
      Targets[0].InputTransformer.InputTemplate.replace(
        '<aws.events.event.json>',
        JSON.stringify(samples[index + 1].event),
      ),
    ),
  ];
  expect(sent.map((text) => JSON.parse(text))).toEqual(samples);

  const senders = [
    schedule.Target,
    ...rules.map(({ Targets }) => Targets[0]),
    all('Lambda::Function').at(-1).Properties,
  ];
  for (const { DeadLetterConfig } of senders) expect(JSON.stringify(DeadLetterConfig)).toContain('DeadLetters');
  expect(all('S3::Bucket')[0].Properties.NotificationConfiguration).toEqual({
    EventBridgeConfiguration: { EventBridgeEnabled: true },
  });
  expect(all('Lambda::Permission').map(({ Properties }) => joined(Properties.SourceArn))).toContain(
    'arn:aws:events:us-east-1:123456789012:rule/Test_*',
  );
});

test("a trigger can name another bucket only if it is in the construct's buckets, and its names are spelt as AWS wants", () => {
  const workflows = workflowsFolder({
    one: {
      triggers: [{ upload: 's3://partner/nouveaux reçus/' }, { schedule: '0 2 * * *', timezone: 'europe/berlin' }],
      nodes: { only: output },
    },
  });
  expect(() => synth({ workflows })).toThrow(
    "the bucket partner, which the stack may not read. Add it to the construct's buckets",
  );
  const { all } = synth({ workflows, buckets: ['partner'] });
  expect(all('Scheduler::Schedule')[0].Properties.ScheduleExpressionTimezone).toBe('Europe/Berlin');
  expect(all('Events::Rule').map(({ Properties }) => Properties.EventPattern?.detail)).toContainEqual({
    bucket: { name: ['partner'] },
    object: { key: [{ prefix: 'nouveaux reçus/' }, { prefix: 'nouveaux+re%C3%A7us/' }] },
  });
});
