import { describe, expect, inject, test } from 'vitest';
import { readRecord } from '../../shared/runs/lifecycle/record.ts';
import { wipeOverdueRuns } from '../../shared/runs/lifecycle/retention.ts';
import { OnceKeys } from '../../shared/storage/once.ts';
import { digest, Table } from '../../shared/storage/table.ts';
import { TestClock } from '../support/clock.ts';
import { testRuntime } from '../support/runtime.ts';
import { runWorkflow } from '../support/engine.ts';
import { runWithModel } from '../support/model.ts';
import { neverAnswers, site } from '../support/site.ts';
import { inARow, output, pathOf, taking } from '../support/workflows.ts';

const noting = { type: 'assign', set: { seen: '${variables.run}' } };

describe('finally', () => {
  test.each([
    [
      { type: 'output', result: 7 },
      { status: 'completed', reason: null, result: 7 },
    ],
    [{ exec: () => JSON.parse('') }, { status: 'failed', reason: 'script_error', error: { name: 'SyntaxError' } }],
    [
      { type: 'assign', set: {}, next: 'main' },
      { status: 'cancelled', reason: 'max_steps' },
    ],
  ])('follows %j, and cannot change how the run ended', async (main, ending) => {
    const nodes = {
      main,
      ...inARow({
        note: noting,
        more: noting,
        fails: { type: 'output', outcome: 'failure', schema: { type: 'string' } },
      }),
    };
    const record = await runWorkflow({ maxSteps: 2, finally: 'note', nodes });
    expect(record).toMatchObject({ ...ending, dictionary: { seen: { status: ending.status, reason: ending.reason } } });
    expect([pathOf(record).slice(-3), record.logs]).toEqual([
      ['note', 'more', 'fails'],
      [expect.stringContaining('The finally path failed: The result does not fit')],
    ]);
  });

  test('gets the live page of a run that is cancelled in mid-script, and runs again after a resume', async () => {
    const portal = await site({ '/hang': neverAnswers });
    const { start, cancel, resume } = await testRuntime({ allow: [portal.host] });
    const nodes = {
      main: {
        inputs: taking('site'),
        run: async ({ page, args }) => {
          await page.setContent('<input value=typed>');
          await page.request.get(`${args.site}/hang`, { timeout: 0 });
        },
      },
      end: output,
      tidy: {
        run: async ({ page }) =>
          void (dictionary.tidied = [
            ...(dictionary.tidied ?? []),
            await page.evaluate(() => document.querySelector('input')?.value ?? null),
          ]),
      },
    };
    const { store, ended } = await start({ finally: 'tidy', nodes }, { site: portal });
    await expect.poll(() => portal.requests).toHaveLength(1);
    await cancel(store);
    expect(await ended).toMatchObject({
      status: 'cancelled',
      reason: 'user_requested',
      dictionary: { tidied: ['typed'] },
    });
    expect((await resume(store, { from: 'end' })).dictionary.tidied).toHaveLength(2);
  });

  test('follows a cancel in a long wait, and ends after 100 steps', async () => {
    const { start, cancel } = await testRuntime();
    const last = inject('sharedStack') ? noting : { ...noting, next: 'last' };
    const { store, ended } = await start({ finally: 'last', nodes: { main: { type: 'wait', for: '3d' }, last } });
    await expect.poll(async () => (await store.flow()).pause).toBeDefined();
    await cancel(store);
    const { status, steps, dictionary } = await ended;
    expect([status, steps.length, dictionary.seen.reason]).toEqual([
      'cancelled',
      last.next ? 100 : 1,
      'user_requested',
    ]);
  });
});

test('retry makes each attempt a step, waits as the error says, and stops where it says so', async () => {
  const exec = () => {
    const count = Number(Session.getSessionValue('count') ?? 0) + 1;
    Session.setSessionValue('count', count);
    throw Object.assign(
      new Error(`${count} ${Date.now()}`),
      count === 1 ? { retryAfter: '1' } : count === 3 ? { retry: false } : {},
    );
  };
  const main = { exec, idempotent: true, retry: { attempts: 9, delay: 0 }, error: 'twice' };
  const twice = { exec: () => JSON.parse(''), idempotent: true, retry: { attempts: 2, delay: '10ms' } };
  const { steps, reason } = await runWorkflow({ nodes: { main, twice } });
  expect([steps.map(({ node, via }) => `${node} ${via}`), reason]).toEqual([
    ['main retry', 'main retry', 'main error', 'twice retry', 'twice null'],
    'script_error',
  ]);
  const [first, second] = steps.map(({ error }) => Number(error.message.split(' ')[1]));
  expect(second - first).toBeGreaterThanOrEqual(1000);
});

test('an input is pinned to the dictionary, and a miss is never left to the model', async () => {
  const inputs = {
    type: 'object',
    properties: { member: { type: 'string', 'x-source': { from: 'dictionary', path: 'claim.member' } } },
  };
  const reading = { run: ({ args }) => ({ args }), instructions: 'Guess.', inputs };
  const nodes = inARow({ first: reading, forget: { type: 'assign', set: { claim: {} } }, second: reading });
  const { variables, reason, error, turns } = await runWithModel([], { nodes }, { inputs: { claim: { member: 7 } } });
  expect([variables.args, reason, error.message, turns]).toEqual([
    { member: '7' },
    'script_failed',
    expect.stringContaining('dictionary.claim.member, which has no value'),
    [],
  ]);
});

test('an answer by key can come early or late, and a secret one is a token that a later script fills in', async () => {
  const portal = await site({ '/': ({ body }) => `You sent ${body}` });
  const { start, answerByKey, stores, name } = await testRuntime({ allow: [portal.host] });
  const asking = (secret) => ({
    type: 'ask',
    question: 'Code?',
    key: `${name}-\${variables.phone}`,
    secret,
    schema: { type: 'string' },
  });
  const nodes = inARow({
    early: asking(false),
    keep: { type: 'assign', set: { early: '${variables.answer}' } },
    late: asking(true),
    elsewhere: { type: 'each', items: [1], flow: 'send' },
    end: { type: 'output', result: '${variables.branches[0].result}' },
  });
  const send = {
    exec: async ({ site, code }) => ({ output: await Http.post(site, code) }),
    props: { site: '${variables.site}', code: '${variables.answer}' },
  };

  expect(await answerByKey(`${name}-1`, 'first')).toBeUndefined();
  const { store, ended } = await start({ nodes: { ...nodes, send } }, { site: portal, inputs: { phone: 1 } });
  await expect.poll(async () => (await readRecord(store)).questions).toMatchObject([{ node: 'late', secret: true }]);
  await answerByKey(`${name}-1`, 'pin-24680');
  const record = await ended;

  expect([portal.requests[0].body, record.dictionary.early, record.result]).toEqual([
    'pin-24680',
    'first',
    `You sent ${record.variables.answer}`,
  ]);
  expect(JSON.stringify([await readRecord(store), record.events])).not.toContain('pin-24680');
  expect(await store.secrets.query()).toEqual([]);
  expect(await stores.storage.records.query(`answer-key#${digest(`${name}-1`)}`)).toEqual([]);
});

test('an early answer that no question took is deleted when its time is up', async () => {
  const { answerByKey, stores, name } = await testRuntime();
  const early = new Table(stores.storage.records, 'early-answers');
  const keptFor = (key) => early.query({ prefix: digest(key) });
  await Promise.all([answerByKey(`${name}-old`, 1), answerByKey(`${name}-new`, 2)]);
  await early.update((await keptFor(`${name}-old`))[0].sort, { set: { until: Date.now() - 1 } });
  await wipeOverdueRuns(stores);
  expect([(await keptFor(`${name}-old`)).length, (await keptFor(`${name}-new`)).length]).toEqual([0, 1]);
});

test('after its retention a run is gone, and its once keys stay', async () => {
  const clock = new TestClock();
  const { run, stores, name } = await testRuntime({ clock });
  const { store } = await run({
    retention: '8s',
    nodes: { main: { exec: () => Files.writeFileSync('downloads/a', 'A'), once: 'kept' } },
  });
  await clock.skip(8000);
  await expect.poll(() => store.findRun(), { interval: 500 }).toBeUndefined();
  await wipeOverdueRuns(stores);
  expect([
    await store.findRun({ evenIfExpired: true }),
    await store.events.lastSeq(),
    (await store.folder('downloads').everything()).size,
  ]).toEqual([undefined, 0, 0]);
  expect(await new OnceKeys(stores.storage, name).find('kept')).toMatchObject({ state: 'done', runId: store.id });
});
