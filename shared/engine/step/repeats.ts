// Notices when a recovery from a lost browser leads back to a step that has already acted.
import type { ActedNode } from '../../storage/flow-items.ts';
import { branchStartsOf, isFanOut, nodeOf, reachableFrom, type Workflow } from '../../workflow/model/graph.ts';
import { repeatedByRecovery } from '../../workflow/model/recovery.ts';
import type { NodeResult } from '../state/node-result.ts';
import type { Flow } from './flow.ts';

const watchedByWorkflow = new WeakMap<Workflow, Set<string>>();

/** The nodes that `validate` warns of, and the fan-outs whose branches have one. */
function watchedNodes(workflow: Workflow): Set<string> {
  let watched = watchedByWorkflow.get(workflow);
  if (!watched) {
    const atRisk = new Set(repeatedByRecovery(workflow).map(({ key }) => key));
    const fanOuts = [...workflow.nodes.values()]
      .filter(
        (node) =>
          atRisk.size > 0 && isFanOut(node) && !reachableFrom(workflow, branchStartsOf(node)).isDisjointFrom(atRisk),
      )
      .map(({ key }) => key);
    watchedByWorkflow.set(workflow, (watched = new Set([...atRisk, ...fanOuts])));
  }
  return watched;
}

/** The flow's list of nodes that have acted, as it is once this step is committed. */
export async function actedNodesAfter(flow: Flow, { startsNextPass }: NodeResult): Promise<ActedNode[]> {
  const { workflow, state, store } = flow;
  const node = nodeOf(workflow, state.node);
  const others = (await store.values.readList(state.actedNodes)).filter((acted) => acted.node !== node.key);
  if (watchedNodes(workflow).has(node.key) && (flow.hasActed || isFanOut(node))) return [...others, { node: node.key }];
  if (!startsNextPass || node.type !== 'loop' || others.length === 0) return others;
  // What the body did for the last item is not repeated for the next.
  const body = reachableFrom(workflow, node.body, node.key);
  return others.filter((acted) => !body.has(acted.node));
}

export async function warnIfRepeated({ state, store, events }: Flow): Promise<void> {
  const { node } = state;
  const actedNodes = await store.values.readList(state.actedNodes);
  if (!actedNodes.some((acted) => acted.node === node && acted.isBeforeLoss)) return;
  const text = `"${node}" had already finished when the browser was lost, and the recovery now runs it again. Check on the site for a duplicate. To prevent this, give the node that submits a once key.`;
  events.emit({ type: 'log.warning', node, text });
}
