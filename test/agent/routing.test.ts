import { describe, expect, test } from 'vitest';
import { call, handingOn, navigate, take } from '../sites/model/model.ts';
import { runWithModel } from '../support/model.ts';
import { site } from '../support/site.ts';
import { output } from '../support/workflows.ts';

const ends = { approved: output, refused: { ...output, name: 'Turned Down' } };

test("row 4 gets the script's output, keeps its data, and corrects a wrong answer", async () => {
  const schema = { type: 'object', properties: { amount: { type: 'number' } }, required: ['amount'] };
  const run = async () => ((dictionary.seen = true), { letter: 'We will pay 12.' });
  const nodes = {
    main: { run, transitions: [{ to: 'approved', description: 'They pay', schema }, { to: 'refused' }] },
    ...ends,
  };
  const replies = [
    take('maybe'),
    take('approved', { output: { amount: 'twelve' } }),
    take('approved', { output: { amount: 12 }, variables: null }),
  ];
  const { turns, ...record } = await runWithModel(replies, { nodes });

  expect(record).toMatchObject({
    result: { amount: 12 },
    dictionary: { seen: true },
    variables: { letter: 'We will pay 12.' },
  });
  expect(record.steps[0]).toMatchObject({
    to: 'approved',
    via: 'model',
    summary: 'Done.',
    modelCalls: 3,
    fellBack: false,
    error: null,
  });
  expect(turns[0].task).toMatch(/We will pay 12[^]*- approved: They pay.*"amount"[^]*- turned_down/);
  expect(turns[2].results).toEqual([
    expect.stringContaining('approved, turned_down'),
    expect.stringContaining('output.amount must be number'),
  ]);
  // With no instructions it is asked only to choose.
  expect(Object.keys(turns[0].tools)).not.toContain('click');
});

test("a visible selector beats the model's choice, and the model cannot take one that is not visible", async () => {
  const portal = await site({ '/': '<p id=locked>Locked</p>' });
  const nodes = {
    main: { instructions: 'Go.', transitions: [{ to: 'refused', selector: '#locked' }, { to: 'approved' }] },
    ...ends,
  };
  const replies = [take('turned_down'), [navigate(portal.url), take('approved', handingOn({ kept: 1 }))]];
  const { steps, variables, turns } = await runWithModel(replies, { nodes }, { site: portal });
  expect([steps[0].to, steps[0].via, variables.kept]).toEqual(['refused', 'selector', 1]);
  expect(turns[1].results[0]).toContain('None of the selectors is visible');
});

test('where only selectors lead on, the first to show ends the work, and the next script gets the page', async () => {
  const portal = await site({ '/': '<h1>Here</h1>' });
  const nodes = {
    main: { instructions: 'Go.', transitions: [{ to: 'read', selector: 'h1' }] },
    read: { run: ({ page }) => page.innerText('h1') },
  };
  expect(await runWithModel([navigate(portal.url)], { nodes }, { site: portal })).toMatchObject({
    modelCalls: 1,
    variables: { script_output: 'Here' },
  });
});

describe('composed inputs', () => {
  const text = { type: 'string' };
  const run =
    '/** @param {string} args.greeting - How to open the letter. */\nmodule.exports = async ({ args }) => ({ args });';

  test('are those that nothing else resolves, in one call', async () => {
    const properties = {
      name: text,
      greeting: text,
      limit: { default: 10 },
      count: { type: 'integer' },
      note: text,
      tone: { ...text, 'x-source': { from: 'llm' } },
    };
    const nodes = { main: { run, inputs: { type: 'object', properties, required: ['greeting', 'count'] } } };
    const replies = [
      call('provide_inputs', { greeting: 'Dear Zoë', count: '3', tone: 'warm', name: 'Mallory', note: null }),
    ];
    const { variables, modelCalls, turns } = await runWithModel(
      replies,
      { nodes },
      { inputs: { name: 'Zoë', tone: 'cold' } },
    );
    expect([variables.args, modelCalls]).toEqual([
      { name: 'Zoë', greeting: 'Dear Zoë', limit: 10, count: 3, tone: 'warm' },
      1,
    ]);
    expect(Object.keys(turns[0].tools.provide_inputs.properties)).toEqual(['greeting', 'count', 'note', 'tone']);
    expect(turns[0].task).toMatch(/How to open the letter[^]*Zoë/);
  });

  test('that stay wrong fail the node before its script runs', async () => {
    const nodes = {
      main: { run, inputs: { type: 'object', properties: { count: { type: 'integer' } }, required: ['count'] } },
    };
    const { reason, error, variables, modelCalls } = await runWithModel(
      () => call('provide_inputs', { count: 'many' }),
      { nodes },
    );
    expect([reason, error.message, variables, modelCalls]).toEqual([
      'model_error',
      expect.stringContaining('inputs.count must be integer'),
      {},
      3,
    ]);
  });
});

test('model: none on a node beats the model of its workflow', async () => {
  const { reason, turns } = await runWithModel([], { nodes: { main: { instructions: 'Go.', model: 'none' } } });
  expect([reason, turns]).toEqual(['model_unavailable', []]);
});
