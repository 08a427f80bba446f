// A stack as its users meet it: the real CDK, the built CLI, and the operator's policy.
import fs from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { versionOf } from '../../shared/workflow/bundle/bundle.ts';
import { readFolder } from '../../shared/workflow/bundle/folder.ts';
import { startPortal, account } from '../sites/portal/portal.ts';
import { repository, user, workflowFolder } from '../support/cli.ts';
import { tempFolder } from '../support/folders.ts';
import { requestOf } from '../support/runs.ts';
import { ended } from '../support/stack.ts';
import { output, pathOf, to } from '../support/workflows.ts';
import { deployMs, executionOf, openAccount } from './account.ts';
import { jsonReply, refusal } from './offline/calls.ts';
import { cdk } from './offline/cdk.ts';
import { isAllowed } from './offline/iam.ts';
import { node, startScenes, twoStops, typing, visiting } from './scenes.ts';

const changing = (name) => ({
  nodes: { first: visiting('first', name), [name]: visiting(name, 'done'), done: { ...output, result: name } },
});
const clicking = {
  nodes: {
    click: node(async ({ page, args }) => {
      for (;;) await page.goto(args.at + 'click');
    }, 'done'),
    done: output,
  },
};
const picky = {
  nodes: {
    open: visiting('open', 'check'),
    check: node(async () => {
      throw new Error('Not yet');
    }, 'read'),
    read: node(async ({ page }) => ({ output: await page.textContent('h1') }), 'done'),
    done: { ...output, result: '${variables.output}' },
  },
};

const cloud = await openAccount();
const [portal, scenes] = await Promise.all([startPortal({ delayMs: 10 }), startScenes()]);
const settings = (workflows) => ({
  stack: 'Main',
  folders: ['workflows'],
  workflows: { typing, clicking, picky, two: twoStops, ...workflows },
  allowHosts: [portal.host, scenes.host],
});
let stack;
afterAll(() => Promise.all([portal.close(), scenes.close()]));
beforeAll(async () => {
  await cloud.bootstrap();
  stack = await cloud.deploy(settings({ changing: changing('old') }));
}, deployMs);

function operator(name = 'Main', environment = {}) {
  const { start } = user({ AWS_ACCESS_KEY_ID: `operator-${name}`, ...environment });
  const begin = (args, options) => start([...args, '--stack', name], options);
  return { start: begin, cli: (...args) => begin(args).done };
}
const at = (scene) => ['--input', `at=${scene.inputs.at}`];
const start = async (workflow, scene) => stack.start(await stack.bundleOf(workflow), requestOf(scene));
const statusOf = async (executionArn) => (await cloud.sfn.describeExecution({ executionArn })).status;

test('the claims example runs through Step Functions, and the history names each transition', async () => {
  const { start, cli } = operator();
  const stored = Object.entries(account).map(
    ([key, stdin]) => start(['profile', 'set', 'clinic', key.toUpperCase()], { stdin }).done,
  );
  expect((await Promise.all(stored)).map(({ code }) => code)).toEqual([0, 0]);
  const [folder, out] = [`${repository}/workflows/file-claims`, tempFolder()];
  const inputs = ['--inputs', `${folder}/claims.yaml`, '--input', `portal=${portal.url}`];
  const { code, json: record } = await cli('run', folder, ...inputs, '--profile', 'clinic', '--out', out, '--json');

  expect([code, record.result]).toMatchObject([0, { total: 3, done: 2, rejected: 1 }]);
  expect(portal.received.map(({ id }) => id)).toEqual(['C-1001', 'C-1002', 'C-1003']);
  expect(fs.readdirSync(out)).toEqual(['R1001.pdf', 'R1003.pdf', 'failures', 'results.csv']);
  const execution = executionOf(stack, 'file-claims', record.id);
  await expect.poll(() => statusOf(execution)).toBe('SUCCEEDED');
  const history = await cloud.historyOf(execution);
  const sent = ['Claims to Fill Claim', 'Fill Claim to Submit Claim'];
  expect(history.tasks).toEqual([
    'Step',
    'Claims to Sign In',
    'Sign In to Signed In',
    ...[...sent, 'Submit Claim to Save Receipt'],
    ...sent,
    // A script that throws Rejected takes no transition.
    ...['Step', 'Fill Claim to Submit Claim', 'Submit Claim to Save Receipt'],
    'Claims to done',
    'Finish',
  ]);

  const logs = ['dispatch', 'runner', 'finish'].flatMap((name) => cloud.logOf(`Main_${name}`));
  expect(JSON.stringify([history.events, logs])).not.toMatch(/C-100|demo-clinic|horse/);
  const total = (metric) =>
    logs.filter((line) => line._aws && line.run === record.id).reduce((sum, line) => sum + (line[metric] ?? 0), 0);
  expect(['Runs', 'RunFailures', 'Steps', 'StepFailures'].map(total)).toEqual([1, 0, 13, 1]);
  expect(logs).toContainEqual(
    expect.objectContaining({ level: 'INFO', run: record.id, node: 'sign_in', to: 'signed_in' }),
  );
});

test('text typed in one state is there in the next; the run can be listed, read and deleted', async () => {
  const { cli } = operator();
  const { id, variables } = (await cli('run', 'typing', ...at(scenes.scene()), '--json')).json;
  expect(variables.typed).toBe('Zoë');
  expect((await cloud.historyOf(executionOf(stack, 'typing', id))).tasks).toEqual([
    'Step',
    'type to read',
    'read to done',
    'Finish',
  ]);
  expect((await cli('runs', '--workflow', 'typing')).json).toMatchObject([{ id, status: 'completed' }]);
  expect((await cli('events', id, '--type', 'run.')).stdout.trim().split('\n')).toHaveLength(2);
  expect((await cli('delete', id)).code).toBe(0);
  expect(await cli('show', id)).toMatchObject({ code: 2, stderr: expect.stringContaining('There is no run') });
});

test('a failed run fails its execution, and resumes on its saved page', async () => {
  const { cli } = operator();
  const failed = await cli('run', 'picky', ...at(scenes.scene()), '--json');
  expect([failed.code, failed.json.error]).toMatchObject([1, { message: 'Not yet', file: 'shared/check/script.js' }]);
  await expect.poll(() => statusOf(executionOf(stack, 'picky', failed.json.id))).toBe('FAILED');
  const resumed = await cli('resume', failed.json.id, '--from', 'read', '--json');
  expect([resumed.code, resumed.json.result, pathOf(resumed.json)]).toEqual([
    0,
    'open',
    ['open', 'check', 'read', 'done'],
  ]);
});

test('Ctrl-C leaves the run going, and cancel stops the clicking', async () => {
  const [{ start, cli }, scene] = [operator(), scenes.scene()];
  const watching = start(['run', 'clicking', ...at(scene)]);
  await expect.poll(() => scene.visits.length > 0 && watching.runId()).toBeTruthy();
  watching.child.kill('SIGINT');
  expect(await watching.done).toMatchObject({
    code: 130,
    stderr: expect.stringContaining(`cancel ${watching.runId()} --stack Main`),
  });
  const before = scene.visits.length;
  await expect.poll(() => scene.visits.length).toBeGreaterThan(before);

  expect((await cli('cancel', watching.runId())).code).toBe(0);
  const clicks = scene.visits.length;
  await expect.poll(() => cloud.lambda.workers.filter(({ event }) => event)).toEqual([]);
  expect((await cli('show', watching.runId())).json).toMatchObject({ status: 'cancelled', reason: 'user_requested' });
  expect([scene.visits.length, await statusOf(executionOf(stack, 'clicking', watching.runId()))]).toEqual([
    clicks,
    'ABORTED',
  ]);
});

test('a run passes into a successor execution, with its page', async () => {
  // As if the first execution had taken all but one of its steps. The soak takes them all.
  const undo = cloud.intercept((call, pass) => {
    if (call.action === 'StartExecution' && call.caller === 'admin') {
      const input = JSON.stringify({ ...JSON.parse(call.input.input), since: -999 });
      call.bytes = Buffer.from(JSON.stringify({ ...call.input, input }));
    }
    return pass();
  });
  const record = await ended(await start('typing', scenes.scene()));
  undo();
  expect(record).toMatchObject({ status: 'completed', variables: { typed: 'Zoë' } });
  const [lead, successor] = [record.id, `${record.id}-root-from-1`].map((name) => executionOf(stack, 'typing', name));
  expect((await cloud.historyOf(lead)).tasks).toEqual(['Step', 'Successor', 'Finish']);
  expect((await cloud.historyOf(successor)).tasks).toEqual(['Step', 'read to done', 'Finish']);
});

test('fifteen runs at once all finish, with 10 Lambda slots', { timeout: 400_000 }, async () => {
  const all = Array.from({ length: 15 }, () => scenes.scene());
  const records = await Promise.all(all.map(async (scene) => ended(await start('two', scene))));
  expect(records.map(({ status }) => status)).toEqual(Array(15).fill('completed'));
  expect(all.map(({ visits }) => visits)).toEqual(Array(15).fill(['first', 'second']));
  expect([cloud.lambda.slots, cloud.lambda.seen.mostAtOnce.Main_runner]).toEqual([10, 6]);
});

test('with no slot free, a run waits', async () => {
  const { throttled } = cloud.lambda.seen;
  cloud.lambda.slots = 0;
  const store = await start('two', scenes.scene());
  await expect.poll(() => cloud.lambda.seen.throttled).toBeGreaterThan(throttled + 1);
  cloud.lambda.slots = 10;
  expect((await ended(store)).status).toBe('completed');
});

test(
  'a run finishes on its old scripts after a second deploy, and also on the new machine',
  { timeout: deployMs },
  async () => {
    const [underWay, stopped] = [scenes.scene('first'), scenes.scene('first')];
    const stores = [await start('changing', underWay), await start('changing', stopped)];
    await Promise.all([underWay.reached('first'), stopped.reached('first')]);
    await stack.cancel(stores[1]);
    await ended(stores[1]);
    stack = await cloud.deploy(settings({ changing: changing('new') }));
    for (const scene of [underWay, stopped]) scene.release('first');

    expect((await ended(stores[0])).result).toBe('old');
    await stack.resume(stores[1], { from: 'first' });
    const { execution } = await stores[1].flow();
    expect((await ended(stores[1])).result).toBe('old');
    expect((await cloud.historyOf(execution)).tasks).toEqual(['Step', 'Step', 'Step', 'Finish']);
    const fresh = await ended(await start('changing', scenes.scene()));
    expect([fresh.result, (await cloud.historyOf(executionOf(stack, 'changing', fresh.id))).tasks[1]]).toEqual([
      'new',
      'first to new',
    ]);

    const { cli } = operator();
    const [current, old] = (await cli('versions', 'changing')).json;
    expect([current, old]).toMatchObject([
      { id: fresh.version, isCurrent: true, runs: 1, ok: 1 },
      { isCurrent: false, runs: 2, ok: 2 },
    ]);
    expect((await cli('versions', 'changing', '--restore', old.id)).stderr).toContain('Add --out DIR');
    const out = tempFolder();
    expect((await cli('versions', 'changing', '--restore', old.id, '--out', out)).code).toBe(0);
    expect(versionOf(readFolder(`${out}/changing`))).toBe(old.id);
  },
);

test('a second stack shares nothing with the first', { timeout: deployMs }, async () => {
  await cloud.deploy({ stack: 'Main-2', workflows: { two: twoStops }, allowHosts: scenes.host });
  const { cli } = operator('Main-2');
  const { id } = (await cli('run', 'two', ...at(scenes.scene()), '--json')).json;
  expect((await cli('runs')).json).toMatchObject([{ id, status: 'completed' }]);
  expect((await cli('profile', 'list', '--json')).stdout).not.toContain('clinic');
  expect((await operator().cli('show', id)).code).toBe(2);

  const { policies, functions } = await cloud.deployed();
  const runner =
    policies[
      functions
        .find(({ FunctionName }) => FunctionName === 'Main_runner')
        .Role.split('/')
        .at(-1)
    ];
  const secret = (name) => `arn:aws:secretsmanager:us-east-1:123456789012:secret:stepwright/${name}/key-AbCdEf`;
  const verdicts = [
    ['secretsmanager:GetSecretValue', secret('Main')],
    ['secretsmanager:GetSecretValue', secret('Main-2')],
    ['secretsmanager:PutSecretValue', secret('Main')],
    ['s3:PutObject', `arn:aws:s3:::${stack.deployment.bucket}/versions/any`],
  ].map(([action, resource]) => isAllowed(runner, action, resource));
  expect(await Promise.all(verdicts)).toEqual([true, false, false, false]);
});

test("the API may change its own stack's profiles, and no other secret", async () => {
  const { policies, functions } = await cloud.deployed();
  const { Role } = functions.find(({ FunctionName }) => FunctionName === 'Main_api');
  const mayChange = (action) =>
    Promise.all(
      ['Main/profiles/clinic', 'Main/operator/models', 'Main/key', 'Main-2/profiles/clinic'].map((name) =>
        isAllowed(
          policies[Role.split('/').at(-1)],
          `secretsmanager:${action}`,
          `arn:aws:secretsmanager:us-east-1:123456789012:secret:stepwright/${name}-AbCdEf`,
        ),
      ),
    );
  for (const action of ['PutSecretValue', 'UpdateSecretVersionStage', 'DeleteSecret'])
    expect(await mayChange(action), action).toEqual([true, false, false, false]);
  // The stack's key is made on first use.
  expect(await mayChange('CreateSecret')).toEqual([true, false, true, false]);
});

test('whoever reads the assets may list them, or S3 would call a missing one forbidden', async () => {
  const policy = (await cloud.deployed()).policies['operator-Main'];
  expect(await isAllowed(policy, 's3:ListBucket', `arn:aws:s3:::${stack.deployment.assets}`)).toBe(true);
});

test("the machines' role may make the rule that Step Functions needs to wait for a successor", async () => {
  const { roleArn } = await cloud.sfn.describeStateMachine({ stateMachineArn: `${stack.deployment.machines}Main_two` });
  const policy = (await cloud.deployed()).policies[roleArn.split('/').at(-1)];
  const rule = 'arn:aws:events:us-east-1:123456789012:rule/StepFunctionsGetEventsForStepFunctionsExecutionRule';
  const needs = [
    ...['PutRule', 'PutTargets', 'DescribeRule'].map((action) => [`events:${action}`, rule]),
    ['states:StopExecution', executionOf(stack, 'two', 'any')],
  ];
  expect(await Promise.all(needs.map((need) => isAllowed(policy, ...need)))).toEqual([true, true, true, true]);
});

test('doctor proves the stack, also while the list of secrets lags, and says what to do about a quota', async () => {
  const { cli } = operator();
  await stack.profiles.set('new', 'PIN', { value: '1234' });
  const undo = cloud.intercept((call, pass) =>
    call.action === 'ListSecrets' ? jsonReply({ SecretList: [{ Name: 'stepwright/Main/profiles/gone' }] }) : pass(),
  );
  const [{ code, stdout }, removed] = await Promise.all([cli('doctor'), cli('profile', 'delete', 'new')]);
  undo();
  expect([stdout, removed.code]).toEqual([expect.stringContaining('✓ profiles: 0 stored'), 0]);
  expect([code, stdout]).toEqual([0, expect.stringContaining('✓ runner: a script in the sandbox typed into a page')]);
  cloud.lambda.slots = 8;
  const short = await cli('doctor');
  cloud.lambda.slots = 10;
  expect([short.code, short.stdout]).toEqual([1, expect.stringMatching(/✗ quotas: .*Lower maxRunners/)]);
});

describe('bad input', () => {
  test('an invalid workflow fails cdk synth, with its file and line', async () => {
    const workflows = workflowFolder({
      nodes: { main: { run: 'module.exports = () => {};', transitions: to('nowhere') } },
    });
    await expect(cdk(cloud, ['synth'], { workflows })).rejects.toThrow(/workflow\.yaml:5:\d+.*nowhere/);
  });

  test.each([
    ['no credentials', 'Main', { AWS_ACCESS_KEY_ID: undefined }, /no usable AWS credentials.*aws sso login/],
    ['no region', 'Main', { AWS_REGION: undefined }, /Set AWS_REGION/],
    ['a wrong stack name', 'Mian', { AWS_ACCESS_KEY_ID: 'admin' }, /no stack "Mian" in us-east-1/],
    ['another kind of stack', 'CDKToolkit', { AWS_ACCESS_KEY_ID: 'admin' }, /has no Stepwright in it/],
    [
      'a denied call',
      'Main',
      { AWS_ACCESS_KEY_ID: 'nobody' },
      /denied the call CloudFormation DescribeStacks.*OperatorPolicy/,
    ],
  ])('%s gives one clear line', async (_name, name, environment, message) => {
    const { code, stderr } = await operator(name, environment).cli('runs');
    expect([code > 0, stderr.trim().split('\n')]).toEqual([true, [expect.stringMatching(message)]]);
  });

  test.each([
    [['run', 'typnig'], 'typing'],
    [['run', 'typing', '--profile', 'none'], 'profile set none KEY --stack Main'],
    [['run', 'typing', '--allow-host', 'intranet'], "the construct's allowHosts"],
    [['run', 'file-claims'], 'portal'],
  ])('%j starts nothing', async (args, message) => {
    const started = [];
    const undo = cloud.intercept((call, pass) => (call.action === 'StartExecution' && started.push(call), pass()));
    const { code, stderr } = await operator().cli(...args);
    undo();
    expect([code, stderr, started]).toEqual([2, expect.stringContaining(message), []]);
  });

  test('a start that AWS refuses leaves no run behind', async () => {
    const { cli } = operator();
    const before = (await cli('runs')).json;
    const undo = cloud.intercept((call, pass) =>
      call.action === 'StartExecution' ? refusal(call, 400, 'AccessDeniedException', 'No kms:Decrypt') : pass(),
    );
    const { stderr } = await cli('run', 'typing');
    undo();
    expect([stderr, (await cli('runs')).json]).toEqual([
      expect.stringMatching(/denied the call SFN StartExecution.*the KMS key/),
      before,
    ]);
  });
});
