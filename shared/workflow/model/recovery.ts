// Which steps can run a second time because `onBrowserLost` sends the flow back.
import { edgesOf, nodeOf, reachableFrom, type Workflow, type WorkflowNode } from './graph.ts';

/** The nodes that a recovery leads to without passing a choice by the workflow's own logic. */
export function reachedByRecovery(workflow: Workflow): Set<string> {
  const unguarded = new Set(workflow.onBrowserLost === undefined ? [] : [workflow.onBrowserLost]);
  for (const key of unguarded) {
    const node = nodeOf(workflow, key);
    // A loop hands out the same item again, so a choice in its body most often comes out the same too.
    // A batch knows which of its items are done, so nothing on its paths is repeated.
    const next =
      node.type === 'batch'
        ? [...node.next, ...node.error]
        : node.type === 'loop'
          ? [...reachableFrom(workflow, node.body, key), ...node.next]
          : targetsOf(node);
    if (!chooses(node)) for (const to of next) unguarded.add(to);
  }
  return unguarded;
}

/**
 * The nodes that are neither `idempotent` nor `once`, and that a recovery can lead to after they have finished.
 * A node is left out if the way back passes a choice by the workflow's own logic, which may remember what is done.
 */
export function repeatedByRecovery(workflow: Workflow): WorkflowNode[] {
  const { nodes } = workflow;
  // A call, a fan-out or a list of paths also continues after a node that has no edge of its own.
  const continuing = [...nodes.values()]
    .filter(continuesAfterPaths)
    .map((node) => reachableFrom(workflow, targetsOf(node)));
  const opensBrowser = (keys: Set<string>): boolean =>
    keys.values().some((key) => nodeOf(workflow, key).type === 'browser');
  const browserFollows = (node: WorkflowNode): boolean =>
    opensBrowser(reachableFrom(workflow, targetsOf(node))) ||
    continuing.some((keys) => keys.has(node.key) && opensBrowser(keys.difference(new Set([node.key]))));
  return [...reachedByRecovery(workflow)]
    .map((key) => nodeOf(workflow, key))
    .filter((node) => 'idempotent' in node && !node.idempotent && node.once === undefined && browserFollows(node));
}

function targetsOf(node: WorkflowNode): string[] {
  return edgesOf(node).map(({ to }) => to);
}

function chooses(node: WorkflowNode): boolean {
  return node.type === 'condition' || edgesOf(node).filter(({ kind }) => kind === 'transition').length > 1;
}

function continuesAfterPaths(node: WorkflowNode): boolean {
  const kinds = edgesOf(node).flatMap(({ kind }) => (kind === 'transition' || kind === 'selector' ? [] : [kind]));
  return (
    kinds.includes('flow') || kinds.includes('tool') || kinds.includes('branch') || new Set(kinds).size < kinds.length
  );
}
