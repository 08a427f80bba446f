// Replays each sample in events/ into its deployed function, and compares it with what the cloud sends.
import fs from 'node:fs';
import { EventBridge } from '@aws-sdk/client-eventbridge';
import { S3 } from '@aws-sdk/client-s3';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { deleteRun } from '../../shared/runs/lifecycle/delete.ts';
import { readRecord } from '../../shared/runs/lifecycle/record.ts';
import { ApiKeys } from '../../shared/storage/api-keys.ts';
import { openExecutions } from '../../shared/storage/open-executions.ts';
import { outbox, queueNotification } from '../../shared/storage/outbox.ts';
import { RunStore } from '../../shared/storage/run-store.ts';
import { repository } from '../support/cli.ts';
import { requestOf } from '../support/runs.ts';
import { ended } from '../support/stack.ts';
import { output } from '../support/workflows.ts';
import { deployMs, openAccount } from './account.ts';
import { jsonReply } from './offline/calls.ts';

const cloud = await openAccount();
const sample = (name) => JSON.parse(fs.readFileSync(`${repository}/events/${name}.json`, 'utf8'));
const replay = (name, event = sample(name)) => cloud.lambda.invoke(`Stepwright_${name.split('-')[0]}`, event);
const { run: id, lead } = sample('dispatch-task').state;
let stack;
beforeAll(async () => {
  await cloud.bootstrap();
  stack = await cloud.deploy({
    stack: 'Stepwright',
    folders: ['workflows/fetch-invoices', 'workflows/open-balance'],
    workflows: {
      'file-claims': { nodes: { done: { ...output, result: 'Ran' } } },
      weekly: { triggers: [{ schedule: '30 2 * * SUN', timezone: 'Asia/Tokyo' }], nodes: { done: output } },
    },
  });
}, deployMs);

/** The samples' run, stored. Nothing happens to it but what a test replays, for its execution and its messages go nowhere. */
async function openRun() {
  const messages = [];
  const undo = cloud.intercept((call, pass) => {
    if (call.action === 'StartExecution') return jsonReply({});
    if (call.action !== 'SendMessage') return pass();
    messages.push(call.input.MessageBody);
    return jsonReply({ MD5OfMessageBody: sample('runner-wake').Records[0].md5OfBody });
  });
  const store = await stack.start(await stack.bundleOf('file-claims'), { ...requestOf({}), id });
  onTestFinished(async () => {
    undo();
    await deleteRun(stack.stores, store);
    await openExecutions(stack.stores.storage).clear();
  });
  return { store, messages, record: () => readRecord(store) };
}

async function runOfTrigger(name) {
  const { payload } = await replay(name);
  return readRecord(new RunStore(stack.stores.storage, payload.run));
}

const checks = {
  async 'api-request'({ store }) {
    const { key } = await new ApiKeys(stack.stores.storage).create('sample');
    const request = sample('api-request');
    expect((await replay('api-request')).payload.statusCode).toBe(401);
    expect(
      (await replay('api-request', { ...request, headers: { ...request.headers, authorization: `Bearer ${key}` } }))
        .payload.statusCode,
    ).toBe(202);
    await expect.poll(async () => (await store.flow()).execution).toBeUndefined();
    expect((await store.run()).status).toBe('cancelled');
  },
  async 'trigger-schedule'() {
    expect(await runOfTrigger('trigger-schedule')).toMatchObject({ workflow: 'fetch-invoices', status: 'running' });
  },
  async 'trigger-event'() {
    expect(await runOfTrigger('trigger-event')).toMatchObject({
      workflow: 'open-balance',
      variables: { portal: 'http://127.0.0.1:4180' },
    });
  },
  async 'trigger-upload'() {
    await new S3().putObject({
      Bucket: stack.deployment.bucket,
      Key: 'inbox/wanted/février + mars.txt',
      Body: 'INV-102\r\nINV-103\r\n',
    });
    expect(await runOfTrigger('trigger-upload')).toMatchObject({
      status: 'running',
      variables: { wanted: 'février + mars.txt' },
    });
  },
  async 'dispatch-ask'({ store }) {
    await store.updateFlow({ set: { pause: { since: 0, until: Date.now() + 300_000, question: { id: 'q' } } } });
    await replay('dispatch-ask');
    expect((await store.flow()).askToken).toBe(sample('dispatch-ask').token);
    await store.updateFlow({ set: { answered: 'q' } });
    expect((await replay('dispatch-ask')).payload.errorType).toBe('NotAsking');
  },
  async 'finish-notify'({ store }) {
    await queueNotification(stack.stores.storage, store, await store.run(), 'sample', { id, status: 'waiting' });
    const waiting = async () => (await outbox(stack.stores.storage).query({ prefix: id })).length;
    expect([await waiting(), (await replay('finish-notify')).failed, await waiting()]).toEqual([1, false, 0]);
  },
  async 'dispatch-task'({ store, messages }) {
    await replay('dispatch-task');
    expect([(await store.flow()).token, messages]).toEqual([
      sample('dispatch-task').token,
      [sample('runner-wake').Records[0].body],
    ]);
    await replay('finish-cancel');
    expect(await replay('dispatch-task')).toMatchObject({ failed: true, payload: { errorType: 'RunClosed' } });
  },
  async 'runner-wake'({ record }) {
    await replay('dispatch-task');
    expect(await replay('runner-wake')).toMatchObject({ failed: false });
    expect(await record()).toMatchObject({ status: 'running', steps: [{ node: 'done' }] });
  },
  async 'finish-last-state'({ record }) {
    for (const name of ['dispatch-task', 'runner-wake']) await replay(name);
    await replay('finish-last-state', { ...sample('finish-last-state'), execution: `${lead}-root-from-1000` });
    expect((await record()).status).toBe('running');
    for (let times = 0; times < 2; times++)
      expect((await replay('finish-last-state')).payload).toEqual({ failed: false });
    expect(await record()).toMatchObject({ status: 'completed', result: 'Ran' });
  },
  async 'finish-caught-error'({ record }) {
    expect((await replay('finish-caught-error')).payload).toEqual({ failed: true });
    expect(await record()).toMatchObject({
      status: 'failed',
      error: { message: expect.stringContaining('Lambda.ServiceException') },
    });
  },
  async 'finish-cancel'({ store, record }) {
    await store.updateFlow({ set: { cancelRequested: true } });
    await replay('finish-cancel');
    expect((await record()).status).toBe('cancelled');
  },
  async 'finish-execution-ended'({ record }) {
    await replay('finish-execution-ended');
    expect(await record()).toMatchObject({ status: 'cancelled', reason: 'user_requested' });
  },
  async 'finish-sweep'({ record }) {
    await replay('finish-sweep');
    expect((await record()).status).toBe('running');
    await openExecutions(stack.stores.storage).put(lead, { run: id, openedAt: Date.now() - 3_600_000 });
    await replay('finish-sweep');
    expect(await record()).toMatchObject({
      status: 'failed',
      error: { message: expect.stringContaining('it never started') },
    });
    expect(await openExecutions(stack.stores.storage).query()).toEqual([]);
  },
};

test.each(fs.readdirSync(`${repository}/events`))('%s', async (file) => {
  await checks[file.replace('.json', '')](await openRun());
});

/** Starts a run that can get no runner, and stops its execution as a person would in AWS's console. */
async function stoppedRun() {
  cloud.lambda.slots = 0;
  const store = await stack.start(await stack.bundleOf('file-claims'), requestOf({}));
  const { execution: executionArn } = await store.flow();
  await cloud.sfn.stopExecution({ executionArn });
  await expect.poll(async () => (await cloud.sfn.describeExecution({ executionArn })).status).toBe('ABORTED');
  return store;
}

const shape = (event) =>
  JSON.parse(JSON.stringify(event, (_key, value) => (typeof value === 'object' ? value : typeof value)));
const lastSent = (type) =>
  cloud.events.deliveries.map(({ event }) => event).findLast((sent) => (sent.event ?? sent)['detail-type'] === type);

test('a rule closes a run whose execution was stopped', async () => {
  const store = await stoppedRun();
  const type = sample('finish-execution-ended')['detail-type'];
  await expect.poll(() => lastSent(type)?.detail.name).toBe(store.id);
  expect(shape(lastSent(type))).toEqual(shape(sample('finish-execution-ended')));
  cloud.lambda.slots = 10;
  expect(await ended(store)).toMatchObject({ status: 'cancelled', reason: 'user_requested' });
});

test('the sweep closes it if that event is lost', async () => {
  const lost = [];
  cloud.events.isLost = (event) => lost.push(event.detail.name);
  onTestFinished(() => void (cloud.events.isLost = () => false));
  const store = await stoppedRun();
  await expect.poll(() => lost).toContain(store.id);
  expect((await store.run()).status).toBe('running');
  cloud.lambda.slots = 10;
  await cloud.sweep();
  expect((await ended(store)).status).toBe('cancelled');
  expect(shape(lastSent('Scheduled Event'))).toEqual(shape(sample('finish-sweep')));
});

test('the samples have the fields that a machine really sends', async () => {
  const sent = [];
  onTestFinished(cloud.intercept((call, pass) => (call.action === 'InvokeFunction' && sent.push(call.bytes), pass())));
  const { id } = await stack.start(await stack.bundleOf('file-claims'), requestOf({}));
  const ours = () => sent.map((bytes) => JSON.parse(bytes)).filter(({ state }) => state?.run === id);
  await expect.poll(() => ours().length).toBe(2);
  expect(ours().map(shape)).toEqual(['dispatch-task', 'finish-last-state'].map(sample).map(shape));
});

test('the samples have the fields that the rules send, and a schedule fires at its time unless it is disabled', async () => {
  const Entries = [{ Source: 'billing', DetailType: 'Invoice Due', Detail: '{ "id": "INV-102" }' }];
  await new EventBridge().putEvents({ Entries });
  await new S3().putObject({ Bucket: stack.deployment.bucket, Key: 'inbox/wanted/a.txt', Body: 'INV-102' });
  const fired = (await cloud.events.skip(7 * 86_400_000)).filter(({ name }) => name.endsWith('_trigger'));

  expect(fired).toMatchObject([{ event: { workflow: 'weekly' }, payload: { run: expect.any(String) } }]);
  const inTokyo = { timeZone: 'Asia/Tokyo', weekday: 'long', hour: '2-digit', minute: '2-digit' };
  expect(new Date(fired[0].event.event.time).toLocaleString('en-GB', inTokyo)).toBe('Sunday 02:30');
  expect([fired[0].event, lastSent('Invoice Due'), lastSent('Object Created')].map(shape)).toEqual(
    ['trigger-schedule', 'trigger-event', 'trigger-upload'].map(sample).map(shape),
  );
});
