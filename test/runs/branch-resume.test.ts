import { expect, test } from 'vitest';
import { nodeStatsOf } from '../../shared/runs/lifecycle/node-stats.ts';
import { resumePointOf } from '../../shared/runs/lifecycle/resume-point.ts';
import { testRuntime } from '../support/runtime.ts';
import { site } from '../support/site.ts';
import { inARow, output } from '../support/workflows.ts';

const anyone = { workflows: null, profiles: null };
const sending = (what) => ({
  props: { site: '${variables.site}', what },
  exec: async (props) => {
    dictionary.reply = await Http.post(`${props.site}/send`, props.what);
    if (dictionary.reply !== 'ok') throw new Error(`${props.what} was refused.`);
  },
});

/** The site refuses what is in `refused`. `sent` gives what it has received since the last look, sorted. */
async function setUp(...names) {
  const refused = new Set(names);
  const portal = await site({ '/send': ({ body }) => (refused.has(String(body)) ? 'no' : 'ok') });
  const runtime = await testRuntime({ allow: [portal.host] });
  const sent = () =>
    portal.requests
      .splice(0)
      .map(({ body }) => String(body))
      .sort();
  return { refused, runtime, sent, portal, run: (workflow, inputs) => runtime.run(workflow, { site: portal, inputs }) };
}

test('each resume runs only the branches that have not succeeded, and the results and figures cover them all', async () => {
  const { refused, runtime, sent, run } = await setUp('b', 'c');
  const nodes = { all: { type: 'each', items: '${dictionary.rows}', flow: 'send' }, send: sending('${dictionary.id}') };
  const first = await run({ nodes }, { rows: ['a', 'b', 'a', 'c'].map((id) => ({ amount: 1, id })) });
  expect([sent(), first.steps[0].failedBranches]).toEqual([
    ['a', 'a', 'b', 'c'],
    {
      count: 2,
      total: 4,
      first: [
        { index: 1, name: 'b', node: 'send', reason: 'b was refused.' },
        { index: 3, name: 'c', node: 'send', reason: 'c was refused.' },
      ],
    },
  ]);
  const figures = async () =>
    (await nodeStatsOf(runtime.stores.storage, runtime.name, anyone)).find(({ node }) => node === 'send');
  expect(await figures()).toMatchObject({ steps: 4, failures: 2 });

  refused.delete('b');
  await runtime.resume(first.store, { from: 'all' });
  expect(sent()).toEqual(['b', 'c']);
  const { nodes: points } = await resumePointOf(runtime.stores.storage, first.store);
  expect(points[0].keeps).toEqual({ node: 'all', branches: 3, total: 4 });

  refused.clear();
  const { ok, variables, dictionary } = await runtime.resume(first.store, { from: 'all' });
  expect([ok, sent(), variables.branches.length]).toEqual([true, ['c'], 4]);
  expect(dictionary.rows.map(({ id, reply }) => id + reply)).toEqual(['aok', 'bok', 'aok', 'cok']);
  expect(await figures()).toMatchObject({ steps: 7, failures: 3 });
});

test('a resume from an earlier node matches the items of a new list, and keeps inner branches too', async () => {
  const { refused, runtime, sent, run } = await setUp('b right');
  const nodes = {
    list: {
      exec: () => ({ names: dictionary.isRead ? ['c', 'b', 'a'] : ['a', 'b'], isRead: (dictionary.isRead = true) }),
      next: 'all',
    },
    all: { type: 'each', items: '${variables.names}', flow: 'both' },
    both: { type: 'parallel', flows: ['left', 'right'] },
    left: sending('${variables.item} left'),
    right: { ...sending('${variables.item} right'), name: 'Right Side' },
    close: { type: 'parallel', flows: ['nothing'] },
    nothing: output,
  };
  const first = await run({ nodes, finally: 'close' });
  expect(first.steps[1].failedBranches.first).toMatchObject([
    { name: 'b', reason: 'Right Side, at right: b right was refused.' },
  ]);
  refused.clear();
  sent();
  expect([(await runtime.resume(first.store, { from: 'list' })).ok, sent()]).toEqual([
    true,
    ['b right', 'c left', 'c right'],
  ]);
});

test('in a loop only the pass that stopped keeps its branches', async () => {
  const { refused, runtime, sent, run } = await setUp('right 1', 'after');
  const nodes = {
    rows: { type: 'loop', items: [1, 2], as: 'row', body: 'name', next: 'after' },
    name: { exec: () => ({ row: dictionary.row }), next: 'both' },
    both: { type: 'parallel', flows: ['left', 'right'], next: 'rows' },
    left: sending('left ${variables.row}'),
    right: sending('right ${variables.row}'),
    after: sending('after'),
  };
  const { store } = await run({ nodes });
  refused.delete('right 1');
  sent();
  await runtime.resume(store, { from: 'both' });
  expect(sent()).toEqual(['after', 'left 2', 'right 1', 'right 2']);
  const { nodes: points } = await resumePointOf(runtime.stores.storage, store);
  expect(points.filter(({ keeps }) => keeps)).toEqual([]);
});

test('a cancelled fan-out keeps the branches that had ended, and their steps count while it runs and after', async () => {
  const { runtime, sent, portal } = await setUp();
  const nodes = {
    all: { type: 'each', items: ['a', 'b'], flow: 'send', concurrency: 1 },
    send: { ...sending('${variables.item}'), next: 'last' },
    last: { type: 'condition', if: "${variables.item} === 'b'", next: 'ask' },
    ask: { type: 'ask', question: 'Go on?' },
  };
  const { store, ended } = await runtime.start({ nodes }, { site: portal });
  const sends = async () =>
    (await nodeStatsOf(runtime.stores.storage, runtime.name, anyone)).find(({ node }) => node === 'send').steps;
  const untilAsked = () => expect.poll(async () => (await store.run()).status).toBe('waiting');
  await untilAsked();
  expect(await sends()).toBe(2);
  await runtime.cancel(store);
  await ended;
  expect([sent(), await sends()]).toEqual([['a', 'b'], 2]);

  const resumed = runtime.resume(store, { from: 'all' });
  await untilAsked();
  await runtime.answer(store, { answer: 'yes' });
  expect([(await resumed).ok, sent(), await sends()]).toEqual([true, ['b'], 3]);
});

test("the figures count every step of a flow with more nodes than its item holds, and need none of the run's events", async () => {
  const { runtime, run } = await setUp();
  const keys = Array.from({ length: 12 }, (_, n) => `a node with a long key ${String(n).padStart(50, '0')}`);
  const chain = inARow(Object.fromEntries(keys.map((key) => [key, { type: 'assign', set: {} }])));
  const { store } = await run({
    nodes: { all: { type: 'each', items: [1, 2], flow: keys[0], next: keys[0] }, ...chain },
  });
  await store.events.clear();
  const stats = await nodeStatsOf(runtime.stores.storage, runtime.name, anyone);
  expect(Object.fromEntries(stats.map(({ node, steps }) => [node, steps]))).toEqual({
    all: 1,
    ...Object.fromEntries(keys.map((key) => [key, 3])),
  });
  expect((await store.flow()).tally.nodes.length).toBeLessThan(keys.length);
});
