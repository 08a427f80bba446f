// Valid workflows of any shape, from every kind of node that needs no browser, model or person.
import fc from 'fast-check';
import { branchStartsOf, isFanOut, reachableFrom } from '../../shared/workflow/model/graph.ts';
import { readWorkflow } from '../../shared/workflow/parse/read-workflow.ts';
import { bundleOf, workflowFiles } from '../support/workflows.ts';

/** Counts the flow's scripts, and fails at some counts, so that one node goes different ways on different visits. */
const counting = (period) =>
  `export function exec() {
    if (dictionary.count % ${period} === ${period - 1}) throw new Error('Its turn to fail');
    return { output: ++dictionary.count };
  }`;

// Names that a state's name cannot hold, or that become the same there.
const names = [
  'Step',
  'Finish',
  'Prüfung',
  'Prufung',
  '請求',
  '申請',
  `${'long '.repeat(9)}a`,
  `${'long '.repeat(9)}b`,
];

function nodeAt(index, size) {
  const anywhere = fc.nat(size - 1).map((at) => `n${at}`);
  const later = fc.integer({ min: Math.min(index + 1, size - 1), max: size - 1 }).map((at) => `n${at}`);
  const target = fc.oneof({ arbitrary: later, weight: 3 }, anywhere);
  const edge = fc.uniqueArray(target, { minLength: 1, maxLength: 2 });
  // The next node is always among the targets, so that every node is reachable.
  const next = fc.uniqueArray(target, { maxLength: 1 }).map((more) => [...new Set([`n${index + 1}`, ...more])]);
  const [items, error] = [fc.constantFrom([], [1], [1, 2], '${dictionary.none}'), fc.option(edge, { nil: undefined })];
  const kinds = {
    assign: { set: fc.nat(3).map((count) => ({ count })) },
    script: { exec: fc.integer({ min: 1, max: 4 }).map(counting), error },
    condition: { if: fc.nat(3).map((least) => `\${dictionary.count} >= ${least}`), else: edge },
    loop: { items: fc.constantFrom([], [1], [1, 2]), as: fc.constant('item'), body: edge },
    call: { flow: later, error },
    parallel: { flows: fc.uniqueArray(later, { minLength: 1, maxLength: 2 }), error },
    each: { items, flow: later, tolerateFailures: fc.nat(1), error },
    wait: { for: fc.constant('20ms') },
  };
  const nodes = Object.entries(kinds).map(([type, fields]) =>
    fc.record({ type: fc.constant(type), next, ...fields }, { noNullPrototype: true }),
  );
  return fc.oneof(...nodes).map((node) => ({ ...node, name: names[index] }));
}

const last = fc.constantFrom({ type: 'output' }, { type: 'output', outcome: 'failure' }, { type: 'assign', set: {} });

/** Branches within branches multiply, and in a stack each is an execution. */
function isValidAndBrief(definition) {
  const { workflow, document } = readWorkflow(bundleOf(workflowFiles(definition)));
  if (document.problems.some(({ severity }) => severity === 'error')) return false;
  const inBranches = reachableFrom(workflow, [...workflow.nodes.values()].filter(isFanOut).flatMap(branchStartsOf));
  return ![...inBranches].some((key) => isFanOut(workflow.nodes.get(key)));
}

export const graphs = fc
  .integer({ min: 3, max: names.length })
  .chain((size) => fc.tuple(...Array.from({ length: size - 1 }, (_, index) => nodeAt(index, size)), last))
  .map((nodes) => ({ maxSteps: 14, nodes: Object.fromEntries(nodes.map((node, index) => [`n${index}`, node])) }))
  .filter(isValidAndBrief);

export const inputs = { count: 0 };

/** Those that the shared stack deploys, by name. SEED=N draws others, and RUNS=N multiplies their number. */
export function deployedGraphs() {
  const draw = { seed: Number(process.env.SEED ?? 1), numRuns: Math.ceil(4 * Math.min(process.env.RUNS ?? 1, 10)) };
  return fc.sample(fc.noBias(graphs), draw).map((graph, index) => [`graph-${index}`, graph]);
}
