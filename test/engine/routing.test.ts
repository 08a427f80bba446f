import { describe, expect, test } from 'vitest';
import { take } from '../sites/model/model.ts';
import { runScript, runWorkflow } from '../support/engine.ts';
import { runWithModel } from '../support/model.ts';
import { site } from '../support/site.ts';
import { output, pathOf, taking, to } from '../support/workflows.ts';

const branching = (run, transitions, more = {}) =>
  runWorkflow({
    captureFailures: false,
    nodes: { main: { run, transitions }, a: output, b: output, c: { ...output, name: 'Prüfung läuft (v2)' } },
    ...more,
  });
const handingOff = (handoff) => `module.exports = async () => require('asteroid').handoff(${JSON.stringify(handoff)});`;

describe('otherwise', () => {
  const orElse = (next, more) => [
    { to: next, otherwise: true, ...more },
    { to: 'seen', selector: 'b' },
  ];

  test('it is taken when nothing has chosen, but not while the answer is on its way', async () => {
    const portal = await site({
      '/': '<button onclick="fetch(`/slow`).then(() => document.write(`<b>No</b>`))">Go</button>',
      '/slow': () => new Promise((resolve) => setTimeout(resolve, 1500, '')),
    });
    const late = '<script>setTimeout(() => document.write("<b>late</b>"), 20000)</script>';
    const nodes = {
      quiet: { run: async () => undefined, transitions: orElse('hasty') },
      hasty: {
        run: `module.exports = ({ page }) => page.setContent('${late}')`,
        transitions: orElse('named', { wait: 0 }),
      },
      named: { run: handingOff({ to: 'slow' }), transitions: [...orElse('seen'), { to: 'slow' }] },
      slow: {
        run: async ({ page, args }) => page.goto(args.site).then(() => page.click('button')),
        inputs: taking('site'),
        transitions: [
          { to: 'seen', otherwise: true },
          { to: 'timer', selector: 'b' },
        ],
      },
      timer: {
        run: ({ page }) => page.setContent('<script>setTimeout(() => document.write("<b>late</b>"), 1500)</script>'),
        transitions: orElse('quiet', { wait: '20s' }),
      },
      seen: output,
    };
    const { steps, logs } = await runWorkflow({ maxSteps: 6, nodes }, { site: portal });
    expect(steps.map(({ to, via }) => `${to} ${via}`).slice(0, -1)).toEqual([
      'hasty otherwise',
      'named otherwise',
      'slow handoff',
      'timer selector',
      'seen selector',
    ]);
    expect(logs).toEqual([]);
  });

  test('the model takes it only by naming it', async () => {
    const main = { instructions: 'Look.', transitions: orElse('other') };
    const record = await runWithModel([take('seen'), take('other')], { nodes: { main, seen: output, other: output } });
    expect(record.turns[0].task).toContain('no other transition applies');
    expect(record.turns[1].results.at(-1)).toContain('None of the selectors is visible');
    expect(record.steps[0]).toMatchObject({ to: 'other', via: 'model' });
  });
});

describe('the order of routing', () => {
  test('the first selector with any visible element wins, and keeps the data of a handoff', async () => {
    const record = await branching(
      async ({ page }) => {
        await page.setContent('<i hidden>x</i><b hidden>x</b><b>x</b><u>x</u>');
        return require('asteroid').handoff({ to: 'a', summary: 'Why', variables: [{ name: 'id', value: 7 }] });
      },
      [{ to: 'a' }, { to: 'a', selector: 'i' }, { to: 'b', selector: 'b' }, { to: 'c', selector: 'u' }],
    );
    expect(record.steps).toMatchObject([
      { node: 'main', to: 'b', via: 'selector', summary: 'Why', error: null },
      { node: 'b', to: null, via: null },
    ]);
    expect(record.variables).toEqual({ id: 7 });
  });

  test('a selector is not waited for', async () => {
    const record = await branching(
      async ({ page }) => {
        await page.setContent('<script>setTimeout(() => document.write("<b>late</b>"), 20000)</script>');
        return require('stepwright').handoff({ to: 'prüfung_läuft_v2' });
      },
      [{ to: 'b', selector: 'b' }, { to: 'c' }],
    );
    expect(record.steps[0]).toMatchObject({ to: 'c', via: 'handoff' });
  });

  test('a bad handoff fails even where a selector would win', async () => {
    const record = await branching(handingOff({ to: 'nowhere' }), [{ to: 'a', selector: 'html' }, { to: 'b' }]);
    expect(record).toMatchObject({ status: 'cancelled', reason: 'script_failed' });
  });

  test('the only transition is taken, even a selector that did not match, and the error edge does not count', async () => {
    const main = { run: async () => undefined, transitions: [{ to: 'a', selector: '#none' }], error: 'b' };
    const record = await runWorkflow({ nodes: { main, a: output, b: output } });
    expect(record.steps[0]).toMatchObject({ to: 'a', via: 'only' });
  });

  test('a choice that nothing makes needs the model', async () => {
    const record = await branching(async () => ({ to: 'a', summary: 'Looks like a handoff' }), to('a', 'b'));
    expect(record).toMatchObject({ status: 'failed', reason: 'model_unavailable', ok: false, variables: { to: 'a' } });
    expect(record.error.message).toContain('no selector matched and the script returned no handoff');
    expect(record.error.message).toContain('Add otherwise: true');
  });

  test('a node with only instructions needs the model', async () => {
    const record = await runWorkflow({ model: 'none', nodes: { main: { instructions: 'Sign in.' } } });
    expect(record).toMatchObject({
      reason: 'model_unavailable',
      error: { message: expect.stringContaining('"none"') },
    });
  });

  test('a node with no transitions ends the flow, with the variable output as its result', async () => {
    const record = await runScript(async () => ({ output: [1] }));
    expect(record).toMatchObject({ status: 'completed', ok: true, outcome: 'success', result: [1], modelCalls: 0 });
  });

  test('a self-loop runs until maxSteps', async () => {
    const main = { run: async ({ args }) => ({ n: (args.n ?? 0) + 1 }), inputs: taking('n'), transitions: to('main') };
    const record = await runWorkflow({ maxSteps: 4, nodes: { main } });
    expect(record).toMatchObject({ status: 'cancelled', reason: 'max_steps', variables: { n: 4 } });
    expect(pathOf(record)).toHaveLength(4);
  });
});

describe('return values', () => {
  test.each([
    ['"text"', { script_output: 'text' }],
    ['[1]', { script_output: [1] }],
    ['0', { script_output: 0 }],
    ['false', { script_output: false }],
    ['null', {}],
    ['({ a: 1, gone: undefined, on: new Date(0) })', { a: 1, on: '1970-01-01T00:00:00.000Z' }],
    [`JSON.parse('{"__proto__": {"x": 1}}')`, JSON.parse('{"__proto__": {"x": 1}}')],
  ])('%s', async (value, variables) => {
    expect(JSON.stringify((await runScript(`module.exports = () => ${value}`)).variables)).toBe(
      JSON.stringify(variables),
    );
  });

  test.each([
    ['({ rows: [{ total: NaN }] })', '.rows[0].total is NaN'],
    ['({ run() {} })', '.run is a function'],
    ['({ button: page.locator("b") })', '.button is a Locator'],
    ['({ title: page.title() })', '.title is a Promise that was not awaited'],
    ['{ const a = {}; a.b = { a }; return a; }', '.b.a is a circular reference'],
    ['{ dictionary.seen = new Set(); }', 'dictionary.seen is a Set'],
    ['{ dictionary = 5; }', 'dictionary must stay an object'],
  ])('%s fails the script', async (body, message) => {
    const record = await runScript(`module.exports = ({ page }) => ${body}`);
    expect(record).toMatchObject({ reason: 'script_failed', error: { message: expect.stringContaining(message) } });
  });
});

describe('handoffs', () => {
  const schema = { type: 'object', properties: { id: { type: 'string' } }, required: ['id'] };
  const transitions = [{ to: 'a', schema }, { to: 'b', selector: '#none' }, { to: 'c' }];

  test('an output that fits becomes the variable output', async () => {
    expect(await branching(handingOff({ to: 'a', output: { id: '07' } }), transitions)).toMatchObject({
      result: { id: '07' },
    });
  });

  test.each([
    [{ to: 'b' }, 'The valid targets are: a, prüfung_läuft_v2.'],
    [{ to: 'c' }, 'cannot hand off to "c"'],
    [{ to: 'a', output: { id: 7 } }, 'output.id must be string, but is 7'],
    [{ to: 'a' }, 'output must be object, but is missing'],
    [{ to: 'a', variables: [] }, 'takes output, not variables'],
    [{ to: 'a', output: {}, variables: [] }, 'never both'],
    [{ to: 'prüfung_läuft_v2', variables: { id: 1 } }, 'must be a list of { name, value }'],
    [{ target: 'a' }, 'handoff.to: must be the slug of a node'],
  ])('%j fails the script', async (handoff, message) => {
    const { error, reason } = await branching(handingOff(handoff), transitions);
    expect([reason, error.message]).toEqual(['script_failed', expect.stringContaining(message)]);
  });

  test('one that is not returned logs a warning', async () => {
    const record = await branching(async () => void require('asteroid').handoff({ to: 'a' }), to('a'));
    expect(record.events).toContainEqual(
      expect.objectContaining({ type: 'log.warning', text: expect.stringContaining('did not return it') }),
    );
  });
});

describe('output nodes', () => {
  test('expand their result in one pass', async () => {
    const result = {
      typed: '${variables.list}',
      item: '${dictionary.list[1].n}',
      text: 'Got ${variables.list} and "${variables.none}"',
      miss: '${variables.constructor}',
      data: '${variables.sly}',
      user: '${session.userID}',
    };
    const inputs = { list: [1, { n: 2 }], sly: '${variables.list}' };
    const record = await runWorkflow({ nodes: { end: { ...output, result } } }, { inputs, request: { userId: 'u1' } });
    expect(record.result).toEqual({
      typed: inputs.list,
      item: 2,
      text: 'Got [1,{"n":2}] and ""',
      miss: null,
      data: inputs.sly,
      user: 'u1',
    });
  });

  test.each([
    ['failure', false],
    ['needs_review', true],
  ])('the outcome %s completes with ok %s', async (outcome, ok) => {
    expect(await runWorkflow({ nodes: { end: { ...output, outcome } } })).toMatchObject({
      status: 'completed',
      outcome,
      ok,
      result: null,
    });
  });

  test('a result outside its schema fails the run', async () => {
    const record = await runWorkflow({ nodes: { end: { ...output, result: 'x', schema: { type: 'number' } } } });
    expect(record).toMatchObject({ status: 'failed', reason: 'invalid_result', result: null });
  });
});
