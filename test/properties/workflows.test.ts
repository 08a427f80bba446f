import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { leavesOf } from '../../shared/core/json.ts';
import { withValueAt } from '../../shared/workflow/expressions/data-paths.ts';
import { readStoredWorkflow } from '../../shared/workflow/parse/read-workflow.ts';
import { validate } from '../../shared/workflow/validate/validate.ts';
import { keenFiles } from '../support/keen.ts';
import { bundleOf } from '../support/workflows.ts';
import { json, key, mutated, oneOf } from './arbitraries.ts';
import { attempt, check, runtimeWording } from './check.ts';

const examples = fs
  .globSync('*/workflow.yaml', { cwd: new URL('../../workflows', import.meta.url) })
  .sort()
  .map((file) => fs.readFileSync(new URL(`../../workflows/${file}`, import.meta.url), 'utf8'));

const triggers = [
  { schedule: '0 2 * * MON', timezone: 'UTC', overlap: true },
  { every: '15m', inputs: { a: '${event.a}' }, enabled: false },
  { event: { source: ['a', { prefix: 'b' }] }, uploads: 's3://bucket/a' },
  { upload: 'claims/', profile: 'a' },
];
const everyKind = {
  triggers,
  browser: { locale: 'de-DE', proxy: { server: 'a.test:1' }, viewport: { width: 1, height: 1 } },
  nodes: {
    a: { type: 'condition', if: '${variables.a} > 1', next: 'b', else: 'c' },
    b: { type: 'parallel', flows: ['c'], next: 'd' },
    c: { type: 'wait', for: '1s' },
    d: { type: 'llm', prompts: [{ role: 'user', content: 'a' }], retry: { attempts: 2 }, next: 'e' },
    e: { instructions: '{{.a}}', inputs: { properties: { a: { 'x-source': { from: 'node_output', node: 'd' } } } } },
  },
};
const keenFlow = {
  startNode_1: { label: 'Start', next_1: ['assignmentNode_1'] },
  assignmentNode_1: { keyValuePairs: [{ key: 'dictionary.a', value: '1' }], next_1: ['conditionNode_1'] },
  conditionNode_1: { value: '${dictionary.a} > 0', next_1: ['loopNode_1'], next_2: ['parallelInNode_1'] },
  loopNode_1: { value: 'dictionary.rows', setto: 'row', next_1: ['agentNode_1'], next_2: ['runFlowNode_1'] },
  runFlowNode_1: { value: 'Project-Other', error: ['scriptNode_1'] },
  scriptNode_1: { value: 'a.js', keyValuePairs: [{ key: 'a', value: 'b' }] },
  agentNode_1: { agentId: 'a', prompts: [{ role: 'user', content: 'a' }], agentResponseProperty: 'a' },
  parallelInNode_1: { wait: ['parallelFlowNode_1'], next_1: ['parallelContextNode_1'] },
  parallelFlowNode_1: { value: 'Project-Other' },
  parallelContextNode_1: { contextCollection: 'dictionary.rows', pipe: 'Project-Other' },
  startNode_2: { label: 'Other', next_1: ['endNode_1'] },
  endNode_1: {},
};

/** Generates copies of `data` with one or two values replaced or added. */
function changed(data) {
  const paths = [...leavesOf(data).keys()].map((path) => JSON.parse(path));
  const word = oneOf('output loop each call ask browser ${variables.a} {{ ../a ##A## endNode_1 __proto__');
  const change = fc.tuple(fc.constantFrom(...paths), fc.nat(2), fc.array(key, { maxLength: 1 }), fc.oneof(json, word));
  return fc
    .array(change, { minLength: 1, maxLength: 2 })
    .map((changes) =>
      changes.reduce(
        (root, [path, up, more, value]) =>
          withValueAt(root, [...path.slice(0, Math.max(path.length - up, 1)), ...more], value),
        data,
      ),
    )
    .map((root) => JSON.stringify(root, null, 1));
}

function expectValidOrReported(file, text) {
  const bundle = bundleOf({ [file]: text });
  const { value, refusal } = attempt(() => validate(bundle, { selectorProblem: () => undefined }));
  if (refusal) return void expect(refusal).toMatch('has a startNode');
  const { workflow, problems } = value;
  expect(workflow === undefined).toBe(problems.some(({ severity }) => severity === 'error'));
  for (const { line, message } of problems) {
    expect(message).not.toMatch(runtimeWording);
    expect(line).toBeLessThanOrEqual(text.split('\n').length);
  }
  if (!workflow) return;
  const edges = [...readStoredWorkflow(bundle).nodes.values()].flatMap((node) =>
    ['next', 'else', 'body', 'error', 'flow', 'flows'].flatMap((edge) => node[edge] ?? []),
  );
  expect(edges.filter((target) => !workflow.nodes.has(target))).toEqual([]);
}

test('an example with corrupted text is either valid or has readable problems', () => {
  const pieces = [...':-[]{}"\'#|>?\t\n', '&a ', '*a', '<<: ', '!!set ', '!!binary ', '!!omap ', '---\n', '\n  ', '${'];
  check(60, mutated(fc.constantFrom(...examples), pieces), (text) => expectValidOrReported('workflow.yaml', text));
});

test('an example with values of the wrong type is either valid or has readable problems', () => {
  const all = [everyKind, everyKind, ...examples.map((text) => parse(text))];
  check(80, fc.oneof(...all.map(changed)), (text) => expectValidOrReported('workflow.json', text));
});

test.each(['json', 'flow'])(
  'a corrupted Keen project in .%s files is either valid or has readable problems',
  (extension) => {
    const [[file, original]] = Object.entries(keenFiles({ Project: keenFlow }, extension));
    expect(validate(bundleOf({ [file]: original }), {}).workflow).toBeDefined();
    check(30, changed(JSON.parse(original)), (text) => expectValidOrReported(file, text));
  },
);

test('a field whose value has the key toString is reported', () => {
  const { problems } = validate(bundleOf({ 'workflow.yaml': 'nodes: { a: { type: { toString: 1 } } }' }), {});
  expect(problems).toMatchObject([{ message: expect.stringContaining('nodes.a.type cannot be {"toString":1}') }]);
});

test('a map with the key length is reported where text is expected', () => {
  const text = 'nodes: { a: { script: { length: { toString: 1 } } } }';
  const { problems } = validate(bundleOf({ 'workflow.yaml': text }), {});
  expect(problems).toContainEqual(
    expect.objectContaining({ message: expect.stringContaining('nodes.a.script holds a map with the key "length"') }),
  );
});
