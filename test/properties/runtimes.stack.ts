import { test } from 'vitest';
import { prepare } from '../support/engine.ts';
import { requestOf } from '../support/runs.ts';
import { ended, openSharedStack } from '../support/stack.ts';
import { deployedGraphs, inputs } from './graphs.ts';

const courseOf = ({ status, reason, outcome, result, dictionary, variables, steps }) => ({
  ending: { status, reason, outcome, result },
  dictionary,
  variables,
  path: steps.map(({ node, via, to, error }) => [node, via, to, error?.name]),
});

test.for(deployedGraphs())(
  '%s takes the same path on its own machine as locally',
  async ([name, graph], { expect }) => {
    const stack = await openSharedStack();
    const store = await stack.start(await stack.bundleOf(name), requestOf({ inputs }));
    const local = await (await prepare(graph, { inputs })).go();
    expect(courseOf(await ended(store))).toEqual(courseOf(local));
  },
);
