import validate from 'asl-validator';
import { expect, test } from 'vitest';
import { drive } from '../../shared/runtime/local/drive.ts';
import { compile } from '../../infra/compile.ts';
import { routes, transitionId } from '../../shared/runtime/aws/machine-state.ts';
import { readRecord } from '../../shared/runs/lifecycle/record.ts';
import { createRun } from '../../shared/runs/lifecycle/start.ts';
import { edgesOf } from '../../shared/workflow/model/graph.ts';
import { readStoredWorkflow } from '../../shared/workflow/parse/read-workflow.ts';
import { testHome } from '../support/engine.ts';
import { requestOf } from '../support/runs.ts';
import { bundleOf, workflowFiles } from '../support/workflows.ts';
import { checkAsync } from './check.ts';
import { graphs, inputs } from './graphs.ts';

const target = { partition: 'aws', dispatch: 'dispatch', finish: 'finish', version: 'v' };

test("any graph gives a valid machine, in which each edge that a run takes leads to that edge's own state", async () => {
  const home = await testHome();
  await checkAsync(25, graphs, async (graph) => {
    const bundle = bundleOf(workflowFiles(graph));
    const workflow = readStoredWorkflow(bundle);
    const { StartAt, States } = compile(workflow, target);
    expect(validate({ StartAt, States }).errors).toEqual([]);

    const store = await createRun(home, bundle, workflow, requestOf({ inputs }));
    await drive(home, store);
    const edgeByState = new Map();
    let state = StartAt;
    for (const { node, to } of (await readRecord(store)).steps) {
      const { Choices, Default } = States[States[state].Next];
      const answer = to === null ? routes.finish : transitionId(node, to);
      state = Choices.find(({ StringEquals }) => StringEquals === answer)?.Next ?? Default;
      // A return from a call, or the start of a path that has waited its turn, is no edge of this node.
      const isAnEdge = edgesOf(workflow.nodes.get(node)).some((edge) => edge.to === to && edge.kind !== 'branch');
      expect(state === routes.step || state === routes.finish).toBe(!isAnEdge);
      if (isAnEdge) expect(edgeByState.get(state) ?? answer).toBe(answer);
      edgeByState.set(state, answer);
    }
  });
});
