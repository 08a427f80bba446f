import { expect, test } from 'vitest';
import { selectorProblem } from '../../shared/playwright/host/server.ts';
import { validate } from '../../shared/workflow/validate/validate.ts';
import { runWorkflow } from '../support/engine.ts';
import { bundleOf, workflowFiles } from '../support/workflows.ts';

const messagesOf = (workflow) =>
  validate(bundleOf(workflowFiles(workflow)), { selectorProblem }).problems.map(({ message }) => message);
const batch = { type: 'batch', file: 'uploads/in.csv', flow: 'send' };
const send = { exec: () => 1 };

test.each([
  [{ file: undefined }, {}, 'from file or from items'],
  [{ items: [1] }, {}, 'from file or from items'],
  [{ file: undefined, items: [1], sheet: 'March' }, {}, 'sheet is about a file'],
  [{ encoding: 'klingon' }, {}, 'must be an encoding'],
  [{ key: 'claim-${variables.id}' }, {}, 'Every item would have the same key'],
  [{ key: '${item.nmae}', columns: { name: 'text' } }, {}, 'no column "nmae". Did you mean "name"?'],
  [{}, { send: { ...send, next: 'all' } }, 'leads back to it'],
  [{}, { send: { ...send, next: 'inner' }, inner: { ...batch, flow: 'end' }, end: send }, 'leads to the batch "inner"'],
  [{ check: 'look' }, { look: { ...send, idempotent: true, next: 'send' } }, 'could send the item again'],
])('a batch with %j is refused', (fields, nodes, message) => {
  expect(messagesOf({ nodes: { all: { ...batch, ...fields }, send, ...nodes } })).toEqual([
    expect.stringContaining(message),
  ]);
});

test("onBrowserLost is not said to repeat a batch's items", () => {
  const nodes = {
    all: { ...batch, key: '${item.id}' },
    send: { run: () => 1, transitions: [{ to: 'more' }] },
    more: { run: () => 1 },
  };
  expect(messagesOf({ onBrowserLost: 'all', nodes })).toEqual([]);
});

test('in a workflow with no batch, ${item.id} stays text, with a warning', async () => {
  const workflow = { nodes: { end: { type: 'output', result: ['${item.id}', 'a ${ item } b'] } } };
  expect(messagesOf(workflow)).toEqual([expect.stringContaining('this workflow has no batch')]);
  expect((await runWorkflow(workflow)).result).toEqual(['${item.id}', 'a ${ item } b']);
});
