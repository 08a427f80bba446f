// Waits and fan-outs on their own compiled states, and commits that are cut off.
import { afterAll, beforeAll, describe, test } from 'vitest';
import { readRecord } from '../../shared/runs/lifecycle/record.ts';
import { ended } from '../support/stack.ts';
import { inARow, output } from '../support/workflows.ts';
import { deployMs, executionOf, openAccount } from './account.ts';
import { planRun, runOf, writes } from './ambush.ts';
import { node, startScenes, visiting } from './scenes.ts';

const begin = { type: 'assign', set: {} };
const asking = {
  exec: async ({ url }) => {
    Chat.writeOut('Asking');
    return { output: (await Http.get(url, { timeout: 200_000 })).slice(4, 5) };
  },
  props: { url: '${variables.at}${variables.item}' },
};
const filling = (letter) => ({
  exec: `import Agent from 'system/agent'; export function exec() {
  dictionary.text = '${letter}' + Array.from({ length: 500_000 }, () => String.fromCharCode(0x4e00 + Math.random() * 20000)).join('');
  Agent.setAgentResponse({ agentID: 'large', response: '${letter}' });
}`,
});
const workflows = {
  wide: {
    nodes: {
      ...inARow({
        begin,
        all: { type: 'each', items: ['a', 'b', 'c'], flow: 'ask', concurrency: 2, tolerateFailures: true },
        done: output,
      }),
      ask: asking,
    },
  },
  resting: { nodes: inARow({ begin, rest: { type: 'wait', for: 5 }, done: output }) },
  sleeping: { nodes: inARow({ first: visiting('first', 'rest'), rest: { type: 'wait', for: '3d' }, done: output }) },
  remembering: {
    nodes: inARow({
      first: node(async ({ page }) => void (await page.evaluate(() => (globalThis.kept = 'In memory'))), 'rest'),
      rest: { type: 'wait', for: 40 },
      read: node(async ({ page }) => ({ output: await page.evaluate(() => globalThis.kept) }), 'done'),
      done: output,
    }),
  },
  large: { nodes: inARow({ old: filling('o'), fresh: filling('n'), done: output }) },
};

const cloud = await openAccount();
const scenes = await startScenes();
let stack;
afterAll(scenes.close);
beforeAll(async () => {
  await cloud.bootstrap();
  stack = await cloud.deploy({ stack: 'Wide', workflows, allowHosts: scenes.host, maxRunners: 20 });
  cloud.lambda.slots = 30;
}, deployMs);
const plan = (...args) => planRun({ cloud, scenes, stack }, ...args);
const runnersOf = ({ id }) => cloud.lambda.workers.filter(({ event }) => runOf(event) === id);
const branchAt = async (store, index) =>
  (await store.flows.query()).find(({ item }) => item.branch?.index === index).sort;

describe.concurrent('in a stack', { timeout: 500_000 }, () => {
  test('a fan-out is a Map; meanwhile its parent holds no runner, and its chat can be read', async ({ expect }) => {
    const run = plan('wide', 'a', 'b');
    const store = await run.start();
    await Promise.all([run.reached('a'), run.reached('b')]);
    await expect.poll(async () => (await store.flow()).holder).toBeUndefined();
    expect(run.visits).toHaveLength(2);
    await expect
      .poll(async () => (await Array.fromAsync(store.events.after(0))).filter(({ type }) => type === 'chat.out'))
      .toHaveLength(2);
    ['b', 'a'].forEach(run.release);
    expect((await ended(store)).variables.branches.map(({ result }) => result)).toEqual(['a', 'b', 'c']);
    const { events, tasks, errors } = await run.history();
    expect([tasks, errors]).toEqual([
      ['Step', 'begin to all', ...Array(3).fill('all (branch)'), 'all (join)', 'all to done', 'Finish'],
      [],
    ]);
    expect(events.find(({ type }) => type === 'MapStateEntered').stateEnteredEventDetails.name).toBe('all (branches)');
  });

  test('a branch whose execution is stopped fails alone', async ({ expect }) => {
    const run = plan('wide', 'a');
    const store = await run.start();
    await run.reached('a');
    await cloud.sfn.stopExecution({
      executionArn: executionOf(stack, 'wide', `${run.id}-${await branchAt(store, 0)}`),
    });
    expect((await ended(store)).variables.branches.map(({ status }) => status)).toEqual([
      'failed',
      'completed',
      'completed',
    ]);
    await expect.poll(() => runnersOf(run)).toEqual([]);
  });

  test('a branch whose runner is killed does not act again', async ({ expect }) => {
    const run = plan('wide', 'c');
    const store = await run.start();
    await run.reached('c');
    const flow = await branchAt(store, 2);
    runnersOf(run)
      .find(({ event }) => event.Records[0].body.includes(flow))
      .kill();
    expect((await ended(store)).variables.branches[2].error.name).toBe('Interrupted');
    expect(run.visits.toSorted()).toEqual(['a', 'b', 'c']);
  });

  test('cancel stops every branch, and starts no more', async ({ expect }) => {
    const run = plan('wide', 'a', 'b');
    const store = await run.start();
    await Promise.all([run.reached('a'), run.reached('b')]);
    await stack.cancel(store);
    expect((await ended(store)).reason).toBe('user_requested');
    expect((await store.flows.query()).filter(({ item }) => item.holder && item.branch)).toEqual([]);
    await expect.poll(() => runnersOf(run)).toEqual([]);
    expect(run.visits).toHaveLength(2);
  });

  test('a wait is a Wait', async ({ expect }) => {
    const run = plan('resting');
    expect((await ended(await run.start())).steps[1].ms).toBeGreaterThanOrEqual(5000);
    const { events, tasks } = await run.history();
    expect([tasks, events.filter(({ type }) => type === 'WaitStateEntered').length]).toEqual([
      ['Step', 'begin to rest', 'rest (go on)', 'rest to done', 'Finish'],
      1,
    ]);
  });

  test('a short wait keeps the live page', async ({ expect }) => {
    expect((await ended(await plan('remembering').start())).result).toBe('In memory');
  });

  test('a long wait holds no runner, and can be cancelled', async ({ expect }) => {
    const run = plan('sleeping');
    const store = await run.start();
    await expect.poll(async () => (await store.flow()).pause && runnersOf(run).length).toBe(0);
    expect((await store.flow()).page).toBe('saved');
    await stack.cancel(store);
    expect((await ended(store)).status).toBe('cancelled');
  });

  const isSecondCommit = (call) =>
    writes(call, 'lastStep') && call.bytes.includes('fresh') && call.bytes.includes('done');
  test.for([
    [
      'between its chunks',
      (run, afterFirst) =>
        afterFirst.then(() =>
          run.hold(({ action, input }) => action === 'PutItem' && /^values#.*#3$/.test(input.Item.pk.S)),
        ),
      false,
      'o',
    ],
    ['just before its commit', (run) => run.hold(isSecondCommit), false, 'o'],
    ['just after its commit', (run) => run.hold(isSecondCommit), true, 'n'],
  ])('a runner killed %s leaves a whole dictionary', async ([, holding, isSent, letter], { expect }) => {
    const run = plan('large');
    const afterFirst = run.hold(({ action }) => action === 'SendTaskSuccess').then((call) => void call.answer());
    const held = holding(run, afterFirst);
    const store = await run.start();
    const { worker, send } = await held;
    worker.kill();
    if (isSent) await send();
    const { text } = (await readRecord(store)).dictionary;
    expect([text[0], text.length]).toEqual([letter, 500_001]);
    const record = await ended(store);
    expect([record.dictionary.text[0], record.dictionary.text.length, record.steps.length]).toEqual(['n', 500_001, 3]);
    expect((await store.agents.read({ kind: 'response', channel: 'root' })).map(({ response }) => response)).toEqual([
      'n',
      'o',
    ]);
  });
});
