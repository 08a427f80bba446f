// Where a run would go on if it were resumed, and which nodes a resume could make act twice.
import type { ResumePoint } from '../../contract/api.ts';
import { fanOutToResume, keptBranchCount } from '../../engine/state/earlier-branches.ts';
import { outsideBatch } from '../../engine/state/transitions.ts';
import type { Storage } from '../../storage/ports.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { loadVersion } from '../../storage/versions.ts';
import { batchAround } from '../../workflow/model/batches.ts';
import {
  branchStartsOf,
  isFanOut,
  nodeOf,
  reachableFrom,
  type Workflow,
  type WorkflowNode,
} from '../../workflow/model/graph.ts';
import { readStoredWorkflow } from '../../workflow/parse/read-workflow.ts';

export async function resumePointOf({ blobs }: Storage, store: RunStore): Promise<ResumePoint> {
  const [run, stored] = await Promise.all([store.run(), store.flow()]);
  const workflow = readStoredWorkflow(await loadVersion(blobs, run.version));
  const flow = outsideBatch(stored);
  // While `finally` runs, the flow is not where the run's own work stopped.
  const from = flow.closing ? (await store.values.read(flow.closing)).node : flow.node;
  const isUnderWay = stored.actedAt === stored.seq || stored.pause !== undefined;
  const ran = new Set([...(await store.steps(stored)).map(({ node }) => node), ...(isUnderWay ? [stored.node] : [])]);
  const keys = [...workflow.nodes.keys()].filter((key) => !batchAround(workflow, key));
  const acted = keys.filter((key) => ran.has(key) && mustNotRepeat(workflow, nodeOf(workflow, key)));
  const resumed = keys.map((key) => fanOutToResume(workflow, flow, key));
  const counts = new Map<string, number>();
  for (const tries of resumed)
    if (tries && !counts.has(tries.node)) counts.set(tries.node, await keptBranchCount(store, tries));
  const nodes = keys.map((key, index) => {
    const reached = reachableFrom(workflow, [key]);
    const { node = '', count: total = 0 } = resumed[index] ?? {};
    const branches = counts.get(node) ?? 0;
    return {
      key,
      hasActed: acted.includes(key),
      leadsTo: acted.filter((other) => other !== key && reached.has(other)),
      ...(branches > 0 && { keeps: { node, branches, total } }),
    };
  });
  return { from, nodes };
}

/** A `once` node is left out, because its key keeps it from acting again. */
function mustNotRepeat(workflow: Workflow, node: WorkflowNode): boolean {
  const isUnguarded = (each: WorkflowNode): boolean =>
    'idempotent' in each && !each.idempotent && each.once === undefined;
  if (!isFanOut(node)) return isUnguarded(node);
  return reachableFrom(workflow, branchStartsOf(node))
    .values()
    .some((key) => isUnguarded(nodeOf(workflow, key)));
}
