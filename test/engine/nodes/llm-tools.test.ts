import { expect, test } from 'vitest';
import { call } from '../../sites/model/model.ts';
import { runWithModel } from '../../support/model.ts';
import { site } from '../../support/site.ts';
import { pathOf } from '../../support/workflows.ts';

const withId = { type: 'object', properties: { id: { type: 'integer' } }, required: ['id'] };
const asking = (tools, more = {}) => ({ type: 'llm', prompts: [{ role: 'user', content: 'Go.' }], tools, ...more });
const script = (name, more = {}) => ({ description: `Does ${name}.`, script: `${name}.js`, ...more });
const filesOf = (scripts) =>
  Object.fromEntries(
    Object.entries(scripts).map(([name, exec]) => [
      `src/scripts/${name}.js`,
      `import Http from 'system/http'; import { Rejected } from 'stepwright'; export const exec = ${exec};`,
    ]),
  );
const pay = async ({ id }) => {
  const answer = await Http.post(`${dictionary.site}/pay`, String(id));
  if (answer === 'refused') throw new Rejected('No such payee');
  if (answer !== 'paid') throw new Error(answer);
};

test('the model calls scripts and flows, each as a step, and is told their results and its mistakes', async () => {
  const tools = {
    find: script('find', { schema: withId, props: { shelf: 'A' } }),
    judge: { description: 'Asks another model.', schema: withId, flow: 'inner' },
  };
  const nodes = {
    ask: asking(tools, { temperature: 0.2, maxOutputTokens: 300, schema: { type: 'number' }, next: 'done' }),
    inner: asking({ find: tools.find }, { next: 'verdict' }),
    verdict: { type: 'output', result: 'Case ${variables.args.id}: ${variables.output}' },
    done: { type: 'output' },
  };
  const find = (args) => {
    if (args.id < 0) throw new Error('No such id');
    return { ...args, key: '##KEY##' };
  };
  const replies = [
    [call('find', { id: '1', shelf: 'B' }), call('find', { id: 'x' }), call('lose'), call('find', { id: -1 })],
    call('judge', { id: 2 }),
    call('find', { id: 3 }),
    'Fine',
    'Seven',
    '7',
  ];
  const { turns, ...record } = await runWithModel(
    replies,
    { nodes, files: filesOf({ find }) },
    { credentials: { KEY: 'hunter2-secret' } },
  );
  expect(record).toMatchObject({ status: 'completed', result: 7, response: null, modelCalls: 6 });
  expect(turns[0]).toMatchObject({ temperature: 0.2, maxOutputTokens: 300, tools: { find: withId, judge: withId } });
  expect(turns[5].results).toEqual([
    '{"id":1,"shelf":"A","key":"##KEY##"}',
    expect.stringContaining('arguments.id must be'),
    'Failed: There is no tool "lose". Use one of: find, judge.',
    'Failed: No such id',
    'Case 2: Fine',
  ]);
  expect(pathOf(record).join(' ')).toBe('ask ask.find ask ask.find ask inner inner.find inner verdict ask done');
});

test('a tool that has acted and failed is not run again, and a retry of the model repeats no tool', async () => {
  const portal = await site({ '/pay': ({ body }) => (String(body) === '1' ? 'paid' : 'Gateway fault') });
  const nodes = {
    ask: asking({ pay: script('pay', { schema: withId }) }, { retry: { attempts: 2, delay: 0 }, maxTurns: 4 }),
  };
  const replies = [
    call('pay', { id: 1 }),
    { status: 400, message: 'Down' },
    call('pay', { id: 2 }),
    call('pay', { id: 2 }),
    call('pay', { id: 2 }),
  ];
  const { turns, reason, error } = await runWithModel(replies, { nodes, files: filesOf({ pay }) }, { site: portal });
  expect(portal.hits('/pay').map(({ body }) => String(body))).toEqual(['1', '2']);
  expect(turns.at(-1).results).toEqual(['Done.', 'Failed: Gateway fault', expect.stringContaining('not called again')]);
  expect([reason, error.message]).toEqual(['model_error', expect.stringContaining('used its 4 turns')]);
});

test("in a batch, each item has its own calls, and one that gets no reply is unknown and never the model's to repeat", async () => {
  const answers = { 1: () => 'paid', 2: () => 'refused', 3: (response) => void response.destroy() };
  const portal = await site({ '/pay': ({ body }, response) => answers[body](response) });
  const nodes = {
    all: { type: 'batch', items: [{ id: 1 }, { id: 2 }, { id: 3 }], key: `${portal.url}-\${item.id}`, flow: 'ask' },
    ask: asking({ pay: script('pay', { schema: withId }) }, { prompts: [{ role: 'user', content: '${item.id}' }] }),
  };
  const replies = ({ task, results }) => (results.length > 0 ? 'Paid.' : call('pay', { id: task }));
  const { turns, items } = await runWithModel(replies, { nodes, files: filesOf({ pay }) }, { site: portal });
  expect(portal.hits('/pay').map(({ body }) => String(body))).toEqual(['1', '2', '3']);
  expect(items).toMatchObject({ done: 1, rejected: 1, unknown: 1 });
  expect(turns.map(({ task, results }) => [task, ...results].join(' '))).toEqual(['1', '1 Done.', '2', '3']);
});
