// Triggers, questions and notifications, where AWS and the callers fail them.
import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { EventBridge } from '@aws-sdk/client-eventbridge';
import { S3 } from '@aws-sdk/client-s3';
import { SQS } from '@aws-sdk/client-sqs';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { ApiKeys } from '../../shared/storage/api-keys.ts';
import { RunStore } from '../../shared/storage/run-store.ts';
import { user } from '../support/cli.ts';
import { tempFolder } from '../support/folders.ts';
import { ended } from '../support/stack.ts';
import { inARow, output } from '../support/workflows.ts';
import { deployMs, openAccount } from './account.ts';
import { planRun, runOf, writes } from './ambush.ts';
import { jsonReply } from './offline/calls.ts';
import { startGateway } from './offline/gateway.ts';
import { startScenes } from './scenes.ts';

const cloud = await openAccount();
const [scenes, gateway] = await Promise.all([startScenes(), startGateway(cloud, 'Out_api')]);
const ticking = scenes.scene('tick');
const submitting = { exec: () => Http.post(dictionary.at, 'Submitted', { timeout: 200_000 }) };
const workflows = {
  submit: {
    inputs: { type: 'object', properties: { at: { type: 'string' } }, required: ['at'] },
    triggers: [
      { event: { source: ['billing'] }, inputs: { at: '${event.detail.at}' } },
      { every: '1d', inputs: { at: `${ticking.inputs.at}tick` } },
    ],
    nodes: { submitting },
  },
  reçus: {
    triggers: [
      { upload: 'in/', inputs: { name: '${event.name}' } },
      { upload: 's3://partner/new/', uploads: 's3://partner/rates/' },
    ],
    nodes: {
      read: {
        exec: () => ({
          output: Files.readdirSync('uploads').map((name) => `${name}: ${Files.readFileSync(`uploads/${name}`)}`),
        }),
      },
    },
  },
  following: {
    triggers: [
      {
        event: { source: ['stepwright'], 'detail-type': ['Run Ended'], detail: { workflow: ['reçus'] } },
        inputs: { after: '${event.detail.id}' },
      },
    ],
    nodes: { done: { ...output, result: '${variables.after}' } },
  },
  asking: {
    nodes: inARow({
      begin: { type: 'assign', set: {} },
      code: { type: 'ask', question: 'Code?' },
      done: { ...output, result: '${variables.answer}' },
    }),
  },
};

const s3 = new S3();
let stack;
afterAll(() => Promise.all([scenes.close(), gateway.close()]));
beforeAll(async () => {
  await cloud.bootstrap();
  await s3.createBucket({ Bucket: 'partner' });
  await s3.putBucketNotificationConfiguration({
    Bucket: 'partner',
    NotificationConfiguration: { EventBridgeConfiguration: {} },
  });
  cloud.lambda.slots = 30;
  stack = await cloud.deploy({ stack: 'Out', workflows, allowHosts: scenes.host, buckets: 'partner' });
}, deployMs);

const plan = (...args) => planRun({ cloud, scenes, stack }, ...args);
const storeOf = (id) => new RunStore(stack.stores.storage, id);
const send = (Source, detail) =>
  new EventBridge().putEvents({ Entries: [{ Source, DetailType: 'Due', Detail: JSON.stringify(detail) }] });
const deliveriesOf = (text) =>
  cloud.events.deliveries.filter(({ name, event }) => name === 'Out_trigger' && JSON.stringify(event).includes(text));
const runFrom = ({ failed, payload }) => (failed ? payload : payload.run);
/** What the function has made of the last event that holds `text`. */
const runFor = async (text) => runFrom(await deliveriesOf(text).at(-1).outcome);
/** AWS may deliver an event twice. With `change`, it is another event that AWS could have sent. */
const deliverAgain = async ({ event: sent }, change = {}) =>
  runFrom(await cloud.lambda.invoke('Out_trigger', { ...sent, event: { ...sent.event, ...change } }));

/** Kills the functions that are about to start the next executions of a run whose inputs hold `text`. */
function killBeforeTheExecution(text, times = 1) {
  const undo = cloud.intercept((call, pass) => {
    if (call.action !== 'StartExecution' || !JSON.stringify(call.worker?.event ?? '').includes(text)) return pass();
    if (--times === 0) undo();
    call.worker.kill();
    throw new Error('Killed on purpose.');
  });
}

describe.concurrent('a trigger', () => {
  test('starts one run for an event that is delivered many times, also if the first delivery dies half-way', async ({
    expect,
  }) => {
    const scene = scenes.scene();
    killBeforeTheExecution('thrice');
    await send('billing', { at: `${scene.inputs.at}thrice` });
    expect(await runFor('thrice')).toMatchObject({ errorType: 'Runtime.ExitError' });
    // Lambda tries again after a minute.
    await cloud.events.skip(60_000);
    await scene.reached('thrice');
    const ids = await Promise.all([1, 2].map(() => deliverAgain(deliveriesOf('thrice')[0])));
    expect((await ended(storeOf(ids[0]))).ok).toBe(true);
    expect([ids[1], scene.visits]).toEqual([ids[0], ['thrice']]);
  });

  test('leaves an event that has failed three times in the dead-letter queue', async ({ expect }) => {
    killBeforeTheExecution('doomed', 3);
    await send('billing', { at: `${scenes.scene().inputs.at}doomed` });
    const { Outputs } = (await new CloudFormation().describeStacks({ StackName: 'Out' })).Stacks[0];
    const QueueUrl = Outputs.find(({ OutputKey }) => OutputKey === 'DeadLetterQueue').OutputValue;
    const sqs = new SQS({ useQueueUrlAsEndpoint: false });
    const letter = async () => (await cloud.events.skip(60_000), await sqs.receiveMessage({ QueueUrl })).Messages?.[0];
    await expect
      .poll(letter, { interval: 1000 })
      .toMatchObject({ Body: JSON.stringify(deliveriesOf('doomed')[0].event) });
  });

  test('ignores other events, leaves a failed run for inputs that do not fit, and fails for what it cannot handle', async ({
    expect,
  }) => {
    await send('payroll', { note: 'unfit' });
    expect(deliveriesOf('unfit')).toEqual([]);
    await send('billing', { note: 'unfit' });
    expect(await ended(storeOf(await runFor('unfit')))).toMatchObject({
      status: 'failed',
      reason: 'invalid_input',
      steps: [],
      error: { message: 'The input "at" is required.' },
    });
    expect((await deliverAgain(deliveriesOf('unfit')[0], { id: undefined })).errorMessage).toContain(
      'The event has no id',
    );
  });

  test('on a schedule fires once deployed, skips while its last run is open, and does not make up for it', async ({
    expect,
  }) => {
    const nextDay = () => cloud.events.skip(86_400_000).then(() => runFor('aws.scheduler'));
    const first = await runFor('aws.scheduler');
    await ticking.reached('tick');
    expect([await nextDay(), await deliverAgain(deliveriesOf('aws.scheduler')[0])]).toEqual([null, first]);
    ticking.release('tick');
    await ended(storeOf(first));
    expect(await deliverAgain(deliveriesOf('aws.scheduler')[1])).toBeNull();
    await ended(storeOf(await nextDay()));
    expect(ticking.visits).toHaveLength(2);
  });

  test('stages the object that was uploaded, whether or not its key comes encoded', async ({ expect }) => {
    const put = (Key, Body = Key) => s3.putObject({ Bucket: stack.deployment.bucket, Key: `inbox/${Key}`, Body });
    await Promise.all([
      put('in/été 1.csv', 'Spaced'),
      put('in/été+1.csv', 'Plussed'),
      put('in/2026/'),
      put('elsewhere'),
    ]);
    const [plussed] = deliveriesOf('%2B1.csv');
    const plain = (id, etag) => deliverAgain(plussed, { id, detail: { object: { key: 'inbox/in/été+1.csv', etag } } });
    const ids = [
      runFor('%A9+1.csv'),
      runFor('%2B1.csv'),
      plain('plain', plussed.event.event.detail.object.etag),
      plain('replaced', 'replaced'),
    ];
    expect(await Promise.all(ids.map(async (id) => ended(storeOf(await id))))).toMatchObject([
      { variables: { name: 'été 1.csv' }, result: ['été 1.csv: Spaced'] },
      ...Array(2).fill({ variables: { name: 'été+1.csv' }, result: ['été+1.csv: Plussed'] }),
      { reason: 'invalid_input', error: { message: expect.stringContaining('deleted or replaced') } },
    ]);
    expect([await runFor('in/2026/'), deliveriesOf('elsewhere')]).toEqual([null, []]);
  });

  test("stages another bucket's objects, and the end of that run starts the workflow that waits for it", async ({
    expect,
  }) => {
    for (const Key of ['rates/eur.csv', 'rates/old/usd.csv', 'ratesheet', 'new/a.csv'])
      await s3.putObject({ Bucket: 'partner', Key, Body: Key });
    const { id, result } = await ended(storeOf(await runFor('new/a.csv')));
    expect(result).toEqual(['a.csv: new/a.csv', 'eur.csv: rates/eur.csv', 'old_usd.csv: rates/old/usd.csv']);
    await expect.poll(() => deliveriesOf(id)).toHaveLength(1);
    expect(await ended(storeOf(await runFor(id)))).toMatchObject({ workflow: 'following', result: id });
  });

  test("is like the API's caller that dies between the record and the execution, and tries again", async ({
    expect,
  }) => {
    const [scene, { key }] = [scenes.scene(), await new ApiKeys(stack.stores.storage).create('')];
    const headers = { authorization: `Bearer ${key}`, 'idempotency-key': 'dies-once' };
    const start = () =>
      fetch(`${gateway.url}/v1/workflows/submit/runs`, {
        method: 'POST',
        headers,
        body: JSON.stringify({ inputs: { at: `${scene.inputs.at}api` } }),
      });
    killBeforeTheExecution('dies-once');
    expect((await start()).status).toBe(500);
    const { id, createdAt } = await (await start()).json();
    expect([await ended(storeOf(id)), scene.visits]).toMatchObject([{ ok: true, createdAt }, ['api']]);
  });
});

describe.concurrent('a question', () => {
  const asked = async (run, expect) => {
    const store = await run.start();
    await expect.poll(async () => (await store.flow()).askToken).toBeTruthy();
    return store;
  };

  test('is a task token, holds no runner, and tells the event bus; an event that is refused is sent again', async ({
    expect,
  }) => {
    const run = plan('asking');
    const entries = [];
    run.intercept((call, pass) => {
      if (call.action !== 'PutEvents') return pass();
      return entries.push(...call.input.Entries) === 2
        ? jsonReply({ FailedEntryCount: 1, Entries: [{ ErrorCode: 'InternalFailure' }] })
        : pass();
    });
    const store = await asked(run, expect);
    await expect
      .poll(() => entries.length > 0 && cloud.lambda.workers.every(({ event }) => runOf(event) !== run.id))
      .toBe(true);
    await stack.answer(store, { answer: 7 });
    expect([(await ended(store)).result, (await run.history()).tasks]).toEqual([
      7,
      ['Step', 'begin to code', 'code (ask)', 'code (go on)', 'code to done', 'Finish'],
    ]);

    await expect.poll(async () => (await cloud.sweep(), entries.length), { interval: 2000 }).toBe(3);
    const about = { id: run.id, workflow: 'asking', stack: 'Out', reason: null };
    expect(entries.map(({ Source, DetailType, Detail }) => [Source, DetailType, JSON.parse(Detail)])).toMatchObject([
      ['stepwright', 'Run Waiting', { ...about, status: 'waiting', ok: null, question: 'Code?' }],
      ...Array(2).fill([
        'stepwright',
        'Run Ended',
        { ...about, status: 'completed', ok: true, outcome: 'success', question: null },
      ]),
    ]);
  });

  test('takes an answer that comes before its token', async ({ expect }) => {
    const run = plan('asking');
    const token = run.hold((call) => writes(call, 'askToken'));
    const store = await run.start();
    const held = await token;
    await stack.answer(store, { answer: 'Early' });
    await held.answer();
    expect((await ended(store)).result).toBe('Early');
  });

  test('whose answer never reached the machine is woken by the sweep', async ({ expect }) => {
    const run = plan('asking');
    const store = await asked(run, expect);
    const { askToken } = await store.flow();
    cloud.intercept((call, pass) =>
      call.caller === 'admin' && call.input.taskToken === askToken ? jsonReply({}) : pass(),
    );
    await stack.answer(store, { answer: 'Lost' });
    await cloud.sweep();
    expect((await ended(store)).result).toBe('Lost');
  });
});

test('with --stack, run exits 3 at a question, answer goes on, trigger replays, and a key opens the API', async ({
  expect,
}) => {
  const { cli } = user({ AWS_ACCESS_KEY_ID: 'operator-Out' });
  const waiting = await cli('run', 'asking', '--stack', 'Out', '--json');
  expect([waiting.code, waiting.stderr]).toEqual([
    3,
    expect.stringContaining(`answer ${waiting.json.id} ANSWER --stack Out`),
  ]);
  expect(await cli('answer', waiting.json.id, '007', '--stack', 'Out')).toMatchObject({ code: 0, stdout: '"007"\n' });

  const event = { id: 'replayed', source: 'billing', detail: { at: `${scenes.scene().inputs.at}replay` } };
  expect(
    (
      await cli(
        'trigger',
        'submit',
        `${tempFolder({ 'event.json': JSON.stringify(event) })}/event.json`,
        '--stack',
        'Out',
        '--json',
      )
    ).json.ok,
  ).toBe(true);
  const authorization = `Bearer ${(await cli('key', 'create', '--stack', 'Out')).stdout.trim()}`;
  expect((await fetch(`${gateway.url}/v1/runs`, { headers: { authorization } })).status).toBe(200);
});
