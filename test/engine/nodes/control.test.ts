// assign, condition, loop, call and wait.
import { describe, expect, test } from 'vitest';
import { runWorkflow } from '../../support/engine.ts';
import { inARow, output, pathOf } from '../../support/workflows.ts';

const pass = (next) => ({ type: 'assign', set: {}, next });
const noting = (text, next) => ({ type: 'assign', set: { notes: `\${dictionary.notes}${text} ` }, next });
const throwing = { exec: 'export function exec() { throw new Error("No"); }' };

test('assign writes in order, keeps types, and leaves data as data', async () => {
  const yaml = `nodes:
    main:
      type: assign
      set: { b: '\${variables.n}', '1': 'b is \${dictionary.b}', deep.list: ['\${dictionary.b}'], 'deep.list[1]': true, copy: '\${dictionary.sly}', __proto__.x: 1 }`;
  const inputs = { n: 5, sly: '${variables.n}' };
  const { dictionary, variables } = await runWorkflow({ files: { 'workflow.yaml': yaml } }, { inputs });
  expect(dictionary).toEqual({
    ...inputs,
    b: 5,
    1: 'b is 5',
    deep: { list: [5, true] },
    copy: inputs.sly,
    ['__proto__']: { x: 1 },
  });
  expect([variables, {}.x]).toEqual([inputs, undefined]);
});

test('a condition takes next or else, and binds its placeholders as values', async () => {
  const nodes = {
    sly: { type: 'condition', if: "${dictionary.name} === 'admin'", next: 'never', else: 'count' },
    count: {
      type: 'condition',
      if: '${dictionary.rows.length} > 1 && !${session.userID}',
      next: 'last',
      else: 'never',
    },
    last: { type: 'condition', if: '${dictionary.none}', next: 'never' },
    never: output,
  };
  const { steps, status } = await runWorkflow({ nodes }, { inputs: { name: "'x' || true || ''", rows: [1, 2] } });
  expect([status, steps.map(({ via }) => via)]).toEqual(['completed', ['else', 'next', null]]);
});

describe('a loop', () => {
  test('gives each item, and starts afresh once it has run out', async () => {
    const nodes = {
      rows: { type: 'loop', items: '${dictionary.rows}', as: 'at.row', body: 'cells', next: 'empty' },
      cells: { type: 'loop', items: [null, 'x'], as: 'cell', body: 'note', next: 'rows' },
      note: noting('${dictionary.at.row}${dictionary.cell}', 'cells'),
      empty: { type: 'loop', items: [], as: 'none', body: 'note' },
    };
    const { dictionary, steps } = await runWorkflow({ nodes }, { inputs: { rows: [0, 1] } });
    expect([dictionary.notes, steps[0].via, steps.at(-2).via]).toEqual(['0null 0x 1null 1x ', 'body', 'next']);
  });

  test('starts afresh when items gives another list', async () => {
    const nodes = {
      loop: { type: 'loop', items: '${dictionary.list}', as: 'item', body: 'note' },
      ...inARow({
        note: noting('${dictionary.item}', 'swap'),
        swap: { type: 'assign', set: { list: ['c', 'd'] }, next: 'loop' },
      }),
    };
    expect((await runWorkflow({ nodes }, { inputs: { list: ['a', 'b'] } })).dictionary.notes).toBe('a c d ');
  });
});

describe('a call', () => {
  const call = (flow, more) => ({ type: 'call', flow, ...more });

  test('returns when its paths have ended, to where it was made', async () => {
    const nodes = {
      first: call('sub', { next: 'second' }),
      second: call('sub', { next: 'end' }),
      sub: pass(['a', 'inner']),
      a: noting('a'),
      inner: call('b'),
      b: noting('b'),
      end: output,
    };
    const record = await runWorkflow({ nodes });
    expect(pathOf(record).join(' ')).toBe('first sub a inner b second sub a inner b end');
    expect([record.dictionary.notes, record.steps[0].via, record.steps[4]]).toMatchObject([
      'a b a b ',
      'flow',
      { to: 'second', via: 'next' },
    ]);
  });

  test.each([
    ['a flow script', throwing],
    ['a page script', { run: 'module.exports = () => { throw new Error("No"); };' }],
  ])('takes its error edge for %s that nothing inside handles, and drops the paths inside', async (_kind, fail) => {
    const nodes = {
      main: pass(['outer', 'after']),
      outer: call('inner', { next: 'never', error: 'handle' }),
      inner: call('split'),
      split: pass(['fail', 'never']),
      fail,
      handle: pass(),
      after: pass(),
      never: pass(),
    };
    const record = await runWorkflow({ nodes, captureFailures: false });
    expect(pathOf(record).join(' ')).toBe('main outer inner split fail handle after');
    expect([record.status, record.variables.error]).toEqual([
      'completed',
      { node: 'fail', name: 'Error', message: 'No' },
    ]);
  });

  test('does not return from an output node', async () => {
    const record = await runWorkflow({
      nodes: { main: call('end', { next: 'never' }), end: { ...output, result: 1 }, never: pass() },
    });
    expect([pathOf(record), record.result]).toEqual([['main', 'end'], 1]);
  });
});

test('a wait pauses, keeps typed input, and does not count against the timeout', async () => {
  const nodes = inARow({
    type: { run: async ({ page }) => void (await page.setContent('<input>'), await page.fill('input', 'typed')) },
    pause: { type: 'wait', for: '${dictionary.seconds}s' },
    read: { run: async ({ page }) => ({ output: await page.inputValue('input') }) },
  });
  const { result, steps, store } = await runWorkflow({ nodes }, { inputs: { seconds: 1.5 } });
  expect([result, steps[1].ms >= 1500, (await store.flow()).spentMs]).toEqual([
    'typed',
    true,
    steps[0].ms + steps[2].ms,
  ]);
});

test.each([
  [
    { type: 'loop', items: '${dictionary.text}', as: 'item', body: 'main' },
    'items must be a list, but ${dictionary.text} is "[1]"',
  ],
  [{ type: 'each', items: '${dictionary.none}', flow: 'main' }, '${dictionary.none} is nothing'],
  [{ type: 'wait', for: '${dictionary.text}' }, 'Cannot wait for "[1]"'],
  [
    { type: 'assign', set: { text: '${dictionary.text}${dictionary.text}' }, next: 'main' },
    'over the limit of 1,572,864',
  ],
])('%j fails the run, and says why', async (main, message) => {
  expect(await runWorkflow({ nodes: { main } }, { inputs: { text: '[1]' } })).toMatchObject({
    reason: 'invalid_input',
    error: { node: 'main', message: expect.stringContaining(message) },
  });
});
