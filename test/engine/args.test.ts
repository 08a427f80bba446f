import { expect, test } from 'vitest';
import { runScript, runWorkflow } from '../support/engine.ts';
import { to } from '../support/workflows.ts';

const echo = async ({ args }) => ({ args });
const schema = (properties, required = []) => ({ type: 'object', properties, required });
const pin = (from, node?) => ({ 'x-source': { from, node } });

test('each input comes from its pin or, with none, from the newest value', async () => {
  const nodes = {
    first: {
      run: async () => require('asteroid').handoff({ to: 'second', output: { field: 'of output', both: 'first' } }),
      transitions: [{ to: 'second', schema: { type: 'object' } }],
    },
    second: {
      run: async () => ({ newest: 'second', pinned: 'second', older: 'second', both: 'second' }),
      transitions: to('third'),
    },
    third: { run: async () => ({ older: 'third', both: 'third' }), transitions: to('last') },
    last: {
      run: echo,
      inputs: schema({
        newest: {},
        plain: {},
        pinned: pin('workflow_input'),
        older: pin('node_output', 'second'),
        both: pin('node_output', ['second', 'first']),
        field: pin('node_output', 'first'),
        composed: { ...pin('llm'), default: 'default' },
        absent: {},
      }),
    },
  };
  const inputs = { newest: 'input', plain: 'input', pinned: 'input', composed: 'input', undeclared: 'input' };
  expect((await runWorkflow({ nodes }, { inputs })).variables.args).toEqual({
    newest: 'second',
    plain: 'input',
    pinned: 'input',
    older: 'second',
    both: 'second',
    field: 'of output',
    composed: 'default',
  });
});

test('values are converted where nothing is lost', async () => {
  const types = { a: 'string', b: 'integer', c: 'boolean', d: 'string', e: 'array' };
  const inputs = schema(Object.fromEntries(Object.entries(types).map(([name, type]) => [name, { type }])));
  const record = await runScript(echo, {
    node: { inputs },
    inputs: { a: 12, b: '34', c: 'false', d: ['x', 1], e: '[1]' },
  });
  expect(record.variables.args).toEqual({ a: '12', b: 34, c: false, d: '["x",1]', e: [1] });
});

test('a value that would lose its zeros fails the script', async () => {
  const record = await runScript(echo, {
    node: { inputs: schema({ id: { type: 'integer' } }) },
    inputs: { id: '007' },
  });
  expect(record).toMatchObject({
    reason: 'script_failed',
    error: { message: expect.stringContaining('args.id must be integer, but is "007"') },
  });
});

test.each([[{}], [pin('workflow_input')], [pin('llm')]])(
  'a required input %j with no value needs the model',
  async (property) => {
    const record = await runScript(echo, { node: { inputs: schema({ id: property }, ['id']) } });
    expect(record).toMatchObject({
      status: 'failed',
      reason: 'model_unavailable',
      error: { message: expect.stringContaining('"id"') },
    });
  },
);

test('a node without inputs takes either signature', async () => {
  const nodes = {
    bare: { run: async (page) => ({ bare: page.url() }), transitions: to('named') },
    named: { run: async ({ page, args }) => ({ named: await page.title(), args }) },
  };
  expect((await runWorkflow({ nodes })).variables).toEqual({ bare: 'about:blank', named: '', args: {} });
});
