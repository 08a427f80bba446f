// Triggers, questions and notifications, where AWS and the callers fail them.
import { S3 } from '@aws-sdk/client-s3';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { ApiKeys } from '../../shared/storage/api-keys.ts';
import { RunStore } from '../../shared/storage/run-store.ts';
import { readStoredWorkflow } from '../../shared/workflow/parse/read-workflow.ts';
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
      { every: '1m', inputs: { at: `${ticking.inputs.at}tick` } },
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
  stack = await cloud.deploy({ stack: 'Out', workflows, allowHosts: scenes.host, buckets: 'partner' });
  cloud.lambda.slots = 30;
}, deployMs);

const plan = (...args) => planRun({ cloud, scenes, stack }, ...args);
const storeOf = (id) => new RunStore(stack.stores.storage, id);
async function fire(workflow, index, event) {
  const trigger = readStoredWorkflow(await stack.bundleOf(workflow)).triggers[index].id;
  const { failed, payload } = await cloud.lambda.invoke('Out_trigger', {
    workflow: encodeURIComponent(workflow),
    trigger,
    event,
  });
  return failed ? payload : payload.run;
}

/** Kills the function that is about to start the next execution of a run whose inputs hold `text`. */
function killBeforeTheExecution(text) {
  const undo = cloud.intercept((call, pass) => {
    if (call.action !== 'StartExecution' || !JSON.stringify(call.worker?.event ?? '').includes(text)) return pass();
    undo();
    call.worker.kill();
    throw new Error('Killed on purpose.');
  });
}

describe.concurrent('a trigger', () => {
  test('starts one run for an event that is delivered three times, also if the first delivery dies half-way', async ({
    expect,
  }) => {
    const scene = scenes.scene();
    const event = { id: 'thrice', source: 'billing', detail: { at: `${scene.inputs.at}event` } };
    killBeforeTheExecution('thrice');
    expect(await fire('submit', 0, event)).toMatchObject({ errorType: 'Runtime.ExitError' });
    const ids = await Promise.all([1, 2].map(() => fire('submit', 0, event)));
    expect((await ended(storeOf(ids[0]))).ok).toBe(true);
    expect([new Set([...ids, await fire('submit', 0, event)]).size, scene.visits]).toEqual([1, ['event']]);
  });

  test('leaves a failed run for inputs that do not fit, and fails for what it cannot handle', async ({ expect }) => {
    expect(await ended(storeOf(await fire('submit', 0, { id: 'unfit', detail: {} })))).toMatchObject({
      status: 'failed',
      reason: 'invalid_input',
      steps: [],
      error: { message: 'The input "at" is required.' },
    });
    expect((await fire('submit', 0, {})).errorMessage).toContain('The event has no id');
  });

  test('on a schedule skips while its last run is open, and does not make up for it', async ({ expect }) => {
    const at = (minute) => fire('submit', 1, { time: `2026-01-05T02:0${minute}:00Z` });
    const first = await at(0);
    expect([await at(1), await at(0)]).toEqual([null, first]);
    ticking.release('tick');
    await ended(storeOf(first));
    expect(await at(1)).toBeNull();
    await ended(storeOf(await at(2)));
    expect(ticking.visits).toHaveLength(2);
  });

  test('stages the object that was uploaded, whether or not its key comes encoded', async ({ expect }) => {
    const put = async (name) =>
      (await s3.putObject({ Bucket: stack.deployment.bucket, Key: `inbox/in/${name}`, Body: name })).ETag.replaceAll(
        '"',
        '',
      );
    const run = async (key, etag) =>
      ended(storeOf(await fire('reçus', 0, { id: key + etag, detail: { object: { key: `inbox/in/${key}`, etag } } })));
    const [spaced, plussed] = [await put('été 1.csv'), await put('été+1.csv')];
    const records = await Promise.all([
      run('%C3%A9t%C3%A9+1.csv', spaced),
      run('%C3%A9t%C3%A9%2B1.csv', plussed),
      run('été+1.csv', plussed),
      run('été+1.csv', 'replaced'),
    ]);
    expect(records).toMatchObject([
      { variables: { name: 'été 1.csv' }, result: ['été 1.csv: été 1.csv'] },
      ...Array(2).fill({ variables: { name: 'été+1.csv' }, result: ['été+1.csv: été+1.csv'] }),
      { reason: 'invalid_input', error: { message: expect.stringContaining('deleted or replaced') } },
    ]);
    expect(await fire('reçus', 0, { id: 'folder', detail: { object: { key: 'inbox/in/2026/' } } })).toBeNull();
  });

  test("stages another bucket's objects", async ({ expect }) => {
    for (const Key of ['new/a.csv', 'rates/eur.csv', 'rates/old/usd.csv', 'ratesheet'])
      await s3.putObject({ Bucket: 'partner', Key, Body: Key });
    const { result } = await ended(
      storeOf(await fire('reçus', 1, { id: 'partner', detail: { object: { key: 'new/a.csv' } } })),
    );
    expect(result).toEqual(['a.csv: new/a.csv', 'eur.csv: rates/eur.csv', 'old_usd.csv: rates/old/usd.csv']);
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

    await expect
      .poll(async () => (await stack.functions.callFinish({ notify: run.id }), entries.length), { interval: 2000 })
      .toBe(3);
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
    await cloud.lambda.invoke('Out_finish', { 'detail-type': 'Scheduled Event' });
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
