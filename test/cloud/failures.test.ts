// The ways in which Lambda, SQS and Step Functions fail a run. The timings are the real ones, so the tests wait side by side.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { limits } from '../../shared/core/limits.ts';
import { descendantsOf, signal } from '../support/processes.ts';
import { ended } from '../support/stack.ts';
import { output, pathOf } from '../support/workflows.ts';
import { deployMs, openAccount } from './account.ts';
import { planRun, runOf, writes } from './ambush.ts';
import { refusal } from './offline/calls.ts';
import { node, oneStop, startScenes, twoStops, typing, visiting } from './scenes.ts';

const workflows = {
  one: oneStop,
  two: twoStops,
  typing,
  repeatable: { nodes: { first: visiting('first', 'done', { idempotent: true }), done: output } },
  late: {
    nodes: {
      first: node(async ({ page, args }) => {
        await page.goto(args.at + 'first');
        console.log('Waiting');
        await new Promise((resolve) => setTimeout(resolve, 25_000));
        await page.goto(args.at + 'late');
      }, 'done'),
      done: output,
    },
  },
  recovering: {
    onBrowserLost: 'first',
    nodes: {
      first: visiting('first', 'pay'),
      pay: node(
        async ({ page, args }) => {
          console.log('Waiting');
          await new Promise((resolve) => setTimeout(resolve, 25_000));
          await page.goto(args.at + 'pay');
        },
        'done',
        { once: 'pay' },
      ),
      done: output,
    },
  },
  moving: {
    nodes: {
      first: node(async ({ page, args }) => {
        await page.goto(args.at + 'first');
        await page.evaluate(() => [(document.cookie = 'session=kept'), localStorage.setItem('draft', 'kept')]);
      }, 'second'),
      second: node(
        async ({ page }) => ({
          seen: await page.evaluate(() => [
            document.querySelector('h1').textContent,
            document.cookie,
            localStorage.draft,
          ]),
        }),
        'done',
      ),
      done: output,
    },
  },
};

const cloud = await openAccount();
const scenes = await startScenes();
const shortLived = new Set();
let stack;
afterAll(scenes.close);
beforeAll(async () => {
  await cloud.bootstrap();
  stack = await cloud.deploy({ stack: 'Frail', workflows, allowHosts: scenes.host, maxRunners: 20 });
  cloud.lambda.slots = 30;
  cloud.lambda.timeoutMsOf = (config, event) => (shortLived.has(runOf(event)) ? 290_000 : config.Timeout * 1000);
}, deployMs);

const plan = (...args) => planRun({ cloud, scenes, stack }, ...args);

describe.concurrent('a run', { timeout: 500_000 }, () => {
  test('takes no step twice for a duplicated message', async ({ expect }) => {
    const run = plan('two', 'first');
    const store = await run.start();
    await run.reached('first');
    const { event } = run.runner();
    await Promise.all([1, 2].map(() => cloud.lambda.invoke('Frail_runner', event)));
    run.release('first');
    expect(await ended(store)).toMatchObject({ status: 'completed' });
    expect(await cloud.lambda.invoke('Frail_runner', event)).toMatchObject({ failed: false });
    expect(run.visits).toEqual(['first', 'second']);
  });

  test('answers from what is stored, after a death between commit and callback', async ({ expect }) => {
    const run = plan('one');
    const callback = run.hold(({ action }) => action === 'SendTaskSuccess');
    const store = await run.start();
    (await callback).worker.kill();
    expect(await ended(store)).toMatchObject({ status: 'completed' });
    expect(run.visits).toEqual(['first']);
    expect(await run.history()).toMatchObject({
      tasks: ['Step', 'first to done', 'Finish'],
      errors: ['States.Timeout'],
    });
  });

  test('keeps its idle runner, if a step arrives as that is leaving', async ({ expect }) => {
    const run = plan('two');
    const task = run.hold((call) => call.action === 'InvokeFunction' && JSON.parse(call.bytes).state.seq === 1);
    const release = run.hold((call) => writes(call, 'holder') && writes(call, 'token'));
    const store = await run.start();
    await release;
    await (await task).answer();
    await (await release).answer();
    expect(await ended(store)).toMatchObject({ status: 'completed' });
    expect(run.visits).toEqual(['first', 'second']);
    expect((await run.history()).errors).toEqual([]);
  });

  test('goes on in a new runner, after an idle one has left', async ({ expect }) => {
    const run = plan('moving');
    const task = run.hold((call) => call.action === 'InvokeFunction' && JSON.parse(call.bytes).state.seq === 1);
    const store = await run.start();
    await task;
    await expect.poll(run.runner).toBeUndefined();
    await (await task).answer();
    expect((await ended(store)).variables.seen).toEqual(['first', 'session=kept', 'kept']);
  });

  test('loses no step that arrives before the last one is cleared away', async ({ expect }) => {
    const run = plan('two');
    const callback = run.hold(({ action }) => action === 'SendTaskSuccess');
    const store = await run.start();
    await (await callback).send();
    await expect.poll(async () => (await store.flow()).taskSeq).toBe(1);
    // A runner's second look begins when its first has ended, so by then it has seen the new token.
    for (let looks = 0; looks < 2; looks++) {
      await (
        await run.hold(({ worker, input }) => runOf(worker?.event) && input.Key?.pk.S.startsWith('flow#'))
      ).answer();
    }
    await (await callback).answer();
    expect(await ended(store)).toMatchObject({ status: 'completed' });
    expect((await run.history()).errors).toEqual([]);
  });

  test("refuses a paused runner's commit, once it has a successor", async ({ expect }) => {
    const run = plan('one');
    const firstCommit = run.hold((call) => writes(call, 'lastStep'));
    const store = await run.start();
    const stale = await firstCommit;
    stale.worker.pause();
    const fresh = await run.hold((call) => writes(call, 'lastStep'));
    await stale.answer();
    stale.worker.unpause();
    await fresh.answer();
    expect(String((await stale.send()).body)).toContain('ConditionalCheckFailedException');
    expect(await ended(store)).toMatchObject({ reason: 'interrupted', steps: [{ node: 'first' }] });
    expect(run.visits).toEqual(['first']);
  });

  test("lets no paused runner's click land after it has ended", async ({ expect }) => {
    const run = plan('late');
    const waiting = run.hold(({ action, bytes }) => action === 'PutItem' && bytes.includes('Waiting'));
    const store = await run.start();
    const { worker, answer } = await waiting;
    worker.pause();
    await answer();
    expect(await ended(store)).toMatchObject({ reason: 'interrupted' });
    // With DynamoDB slow, only its own clock can tell the runner that its lease is over.
    const undo = run.intercept((call, pass) => (call.worker === worker ? sleep(5000).then(pass) : pass()));
    worker.unpause();
    await expect.poll(() => runOf(worker.event)).not.toBe(run.id);
    undo();
    expect(run.visits).toEqual(['first']);
  });

  test.for([
    ['one', 'runner', { status: 'failed', reason: 'interrupted' }, ['first']],
    ['one', 'sandbox', { status: 'failed', reason: 'interrupted' }, ['first']],
    ['repeatable', 'runner', { status: 'completed' }, ['first', 'first']],
    ['repeatable', 'sandbox', { status: 'completed' }, ['first', 'first']],
  ])(
    'repeats a killed step only if it is idempotent (%s, %s)',
    async ([workflow, victim, record, visits], { expect }) => {
      const run = plan(workflow, 'first');
      const store = await run.start();
      await run.reached('first');
      const sandboxes = descendantsOf(run.runner().pid).filter(({ command }) => command.includes('sandbox/child.js'));
      if (victim === 'runner') run.runner().kill();
      else for (const { pid } of sandboxes) signal(pid, 'SIGKILL');
      run.release('first');
      expect(await ended(store)).toMatchObject(record);
      expect(run.visits).toEqual(visits);
    },
  );

  test('recovers past a once step that had not acted, and warns of the step that it repeats', async ({ expect }) => {
    const run = plan('recovering');
    const store = await run.start();
    await expect
      .poll(() => Array.fromAsync(store.events.after(0), ({ text }) => text), { interval: 500 })
      .toContain('Waiting');
    run.runner().kill();
    const { ok, events } = await ended(store);
    expect([ok, run.visits]).toEqual([true, ['first', 'first', 'pay']]);
    expect(events.filter(({ type }) => type === 'log.warning')).toMatchObject([{ node: 'first' }]);
  });

  test('outlives a runner that is short of time, through a browser move', async ({ expect }) => {
    const run = plan('moving');
    shortLived.add(run.id);
    const record = await ended(await run.start());
    expect(record.variables.seen).toEqual(['first', 'session=kept', 'kept']);
    expect(record.events).toContainEqual(expect.objectContaining({ type: 'browser.moved', node: 'second' }));
    expect((await run.history()).errors).toEqual(['Stepwright.Handoff']);
  });

  test('keeps a runner that is short of time, rather than lose typed input', async ({ expect }) => {
    const run = plan('typing');
    shortLived.add(run.id);
    expect((await ended(await run.start())).variables.typed).toBe('Zoë');
    expect((await run.history()).errors).toEqual([]);
  });

  test('keeps a step alive past the heartbeat limit', async ({ expect }) => {
    const run = plan('one', 'first');
    const store = await run.start();
    await run.reached('first');
    await sleep(65_000);
    run.release('first');
    expect(await ended(store)).toMatchObject({ status: 'completed' });
    expect((await run.history()).errors).toEqual([]);
  });

  const faults = {
    throttled: (call) =>
      refusal(
        call,
        call.service === 's3' ? 503 : 429,
        { s3: 'SlowDown', lambda: 'TooManyRequestsException' }[call.service] ?? 'ThrottlingException',
        'Slow down.',
      ),
    'carried out with its reply lost': (_call, pass) =>
      pass().then(() => Promise.reject(new Error('Lost on purpose.'))),
  };
  test.for(Object.keys(faults))(
    'loses nothing and repeats nothing, when each call is first %s',
    async (fault, { expect }) => {
      const run = plan('two');
      const hit = new Set();
      run.intercept((call, pass) => {
        const isFirstTry = call.headers['amz-sdk-request']?.startsWith('attempt=1;');
        if (!isFirstTry || call.service === 'lambda') return pass();
        hit.add(call.action);
        return faults[fault](call, pass);
      });
      const record = await ended(await run.start());
      expect([record.status, pathOf(record), run.visits]).toEqual([
        'completed',
        ['first', 'second', 'done'],
        ['first', 'second'],
      ]);
      expect(record.events.map(({ type }) => type).filter((type) => !type.startsWith('step.'))).toEqual([
        'run.started',
        'run.ended',
      ]);
      expect(record.events).toHaveLength(8);
      expect([...hit]).toEqual(
        expect.arrayContaining(['UpdateItem', 'GetObject', 'SendMessage', 'SendTaskSuccess', 'StartExecution']),
      );
    },
  );

  test('takes up a download from S3 that breaks off', async ({ expect }) => {
    const run = plan('one');
    const ranges = [];
    run.intercept(async (call, pass) => {
      if (call.action !== 'GetObject' || !call.worker) return pass();
      return { ...(await pass()), breaksOff: ranges.push(call.headers.range) < 3 };
    });
    expect(await ended(await run.start())).toMatchObject({ status: 'completed' });
    expect(ranges).toEqual([undefined, ...Array(2).fill(expect.stringMatching(/^bytes=[1-9]/))]);
  });

  test('fails when too many runners in a row have died at one step', async ({ expect }) => {
    const run = plan('one');
    const wake = run.hold(({ action }) => action === 'SendMessage');
    const store = await run.start();
    await store.updateFlow({ set: { attempts: { seq: 0, count: limits.runnersForAStep } } });
    await (await wake).answer();
    expect(await ended(store)).toMatchObject({
      reason: 'internal',
      error: { message: expect.stringContaining('raise runnerMemoryMb') },
    });
    expect(run.visits).toEqual([]);
  });
});
