import { expect, test } from 'vitest';
import { runWorkflow } from '../support/engine.ts';
import { keenFiles } from '../support/keen.ts';

const pairs = (...rows) => rows.map(([key, value]) => ({ key, value }));
const note = (text) => ({ value: 'note.js', keyValuePairs: pairs(['text', text], ['', '']) });
const scripts = {
  'src/scripts/note.js': `import Session from 'system/session';
    export async function exec({ text }) {
      if (text === 'throw') throw new Error('No');
      Session.setSessionValue(text, true);
      return (dictionary.notes = [...(dictionary.notes ?? []), text]);
    }`,
  'src/scripts/count.js':
    "import Session from 'system/session'; export const exec = () => [dictionary.notes, Session.hasSessionKey('aside')];",
};
const flows = {
  Project: {
    startNode_1: { label: 'Start', next_1: ['assignmentNode_1'] },
    noteNode_1: { label: 'Read me' },
    assignmentNode_1: {
      keyValuePairs: pairs(['a', 'first'], ['b', '${dictionary.a}'], ['a', 'second']),
      next_1: ['loopNode_1'],
    },
    loopNode_1: {
      value: 'dictionary.rows',
      setto: '${dictionary.at.row}',
      next_2: ['conditionNode_1'],
      next_1: ['runFlowNode_1'],
    },
    conditionNode_1: { value: '${dictionary.at.row.n} > 1', next_1: ['scriptNode_big'], next_2: ['joinNode_1'] },
    scriptNode_big: { ...note('big ${dictionary.at.row.n}'), next_1: ['joinNode_1'] },
    joinNode_1: { next_1: ['loopNode_1'] },
    runFlowNode_1: { value: 'Helpers-Risky', next_1: ['parallelInNode_1'] },
    parallelInNode_1: { wait: ['parallelFlowNode_1', 'parallelFlowNode_2'], next_1: ['parallelContextNode_1'] },
    parallelFlowNode_1: { value: 'Helpers-Aside' },
    parallelFlowNode_2: { value: 'Helpers-Ask' },
    parallelContextNode_1: {
      contextCollection: '${dictionary.rows}',
      pipe: 'Helpers-Aside',
      next_1: ['jumpFlowNode_1'],
    },
    jumpFlowNode_1: { value: 'Helpers-Last' },
  },
  Helpers: {
    startNode_1: { label: 'Risky', next_1: ['scriptNode_throw'] },
    scriptNode_throw: { ...note('throw'), error: ['scriptNode_caught'] },
    scriptNode_caught: { ...note('caught'), next_1: ['endNode_1'] },
    endNode_1: {},
    startNode_2: { label: 'Aside', next_1: ['scriptNode_aside'] },
    scriptNode_aside: note('aside'),
    startNode_3: { label: 'Ask', next_1: ['agentNode_1'] },
    agentNode_1: {
      agentId: 'clerk',
      prompts: [{ role: 'system', content: 'Be brief.' }],
      agentResponseProperty: 'answer',
    },
    startNode_4: { label: 'Last', next_1: ['scriptNode_count'] },
    scriptNode_count: { value: 'count.js' },
  },
};

test.each(['json', 'flow'])('a project of .%s files runs, with every kind of node', async (extension) => {
  const record = await runWorkflow(
    { files: { ...scripts, ...keenFiles(flows, extension) } },
    { inputs: { rows: [{ n: 1 }, { n: 2 }] } },
  );
  expect([record.status, record.response]).toEqual(['completed', [['big 2', 'caught'], true]]);
  expect(record.dictionary).toMatchObject({
    a: 'second',
    b: 'first',
    rows: [1, 2].map((n) => ({ n, notes: ['aside'] })),
  });
});

test('a run can choose its entry, and an agentNode needs the model', async () => {
  const record = await runWorkflow(
    { files: { ...scripts, ...keenFiles(flows, 'json') } },
    { request: { entry: 'Helpers-Ask' } },
  );
  expect(record).toMatchObject({ status: 'failed', reason: 'model_unavailable', error: { node: 'agentNode_1' } });
});

test.each([
  [undefined, 'Choose one with --entry: Helpers-Risky, Helpers-Aside'],
  ['Helpers-ask', 'Did you mean "Helpers-Ask"?'],
])('the entry %s is refused', async (entry, message) => {
  await expect(
    runWorkflow({ files: keenFiles({ Helpers: flows.Helpers }, 'flow') }, { request: { entry } }),
  ).rejects.toThrow(message);
});
