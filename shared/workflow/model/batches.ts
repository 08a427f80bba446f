// Which nodes belong to a batch.
import { edgesOf, reachableFrom, type BatchNode, type Workflow } from './graph.ts';

/** The nodes on the batch's `setup`, `flow` and `check` paths. */
export function nodesOnPaths(workflow: Workflow, { setup, flow, check }: BatchNode): Set<string> {
  return reachableFrom(
    workflow,
    [setup, flow, check].filter((key) => key !== undefined),
  );
}

/** The nodes after which a path of the batch is over. */
export function endsOfPaths(workflow: Workflow, batch: BatchNode): string[] {
  return [...nodesOnPaths(workflow, batch)].filter((key) => {
    const node = workflow.nodes.get(key);
    return node && edgesOf(node).every(({ kind }) => kind === 'error');
  });
}

/** The batch whose items' paths are the only way to the node, if there is one. */
export function batchAround(workflow: Workflow, key: string): BatchNode | undefined {
  const { nodes, entries, onBrowserLost } = workflow;
  const outside = new Set([...entries.values(), onBrowserLost, workflow.finally]);
  for (const from of outside) {
    const node = from === undefined ? undefined : nodes.get(from);
    const targets = node?.type === 'batch' ? [...node.next, ...node.error] : node && edgesOf(node).map(({ to }) => to);
    for (const to of targets ?? []) outside.add(to);
  }
  if (outside.has(key)) return undefined;
  return nodes
    .values()
    .filter((node) => node.type === 'batch')
    .find((batch) => nodesOnPaths(workflow, batch).has(key));
}
