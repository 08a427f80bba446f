import { own } from '../core/json.ts';
import { propertiesOf, requiredOf } from './coerce.ts';
import { edgesOf, type Workflow, type WorkflowNode } from './graph.ts';

export interface ModelUse {
  node: string;
  reasons: string[];
}

/** The nodes that can need a model, as far as the files show. A script that may hand off is trusted to do so. */
export function modelUses(workflow: Workflow, mayHandOff: (script: string) => boolean): ModelUse[] {
  const nodes = [...workflow.nodes.values()];
  const followsANode = new Set(nodes.flatMap((node) => edgesOf(node).map(({ to }) => to)));
  return nodes
    .map((node) => ({ node: node.key, reasons: reasonsOf(workflow, node, followsANode.has(node.key), mayHandOff) }))
    .filter(({ reasons }) => reasons.length > 0);
}

function reasonsOf(
  workflow: Workflow,
  node: WorkflowNode,
  followsANode: boolean,
  mayHandOff: (script: string) => boolean,
): string[] {
  if (node.type !== 'browser') return node.type === 'llm' ? ['it is an llm node'] : [];
  if (!node.script) return ['it has instructions and no script'];
  const reasons: string[] = [];
  if (node.onScriptFailure === 'fallback') reasons.push('it falls back on its instructions if the script fails');

  const { transitions } = node;
  if (transitions.length > 1 && transitions.some(({ selector }) => !selector) && !mayHandOff(node.script)) {
    reasons.push('it has several transitions, and its script returns no handoff');
  }
  for (const [name, property] of Object.entries(propertiesOf(node.inputs))) {
    const from = node.pins.get(name)?.from;
    const isRequired = requiredOf(node.inputs).includes(name) && own(property, 'default') === undefined;
    const mayBeAnInput = !workflow.inputs || Object.hasOwn(propertiesOf(workflow.inputs), name);
    const mayBeAnOutput = followsANode && from !== 'workflow_input';
    if (from === 'llm') reasons.push(`its input "${name}" is pinned to the model`);
    else if (isRequired && !mayBeAnInput && !mayBeAnOutput) reasons.push(`nothing supplies its input "${name}"`);
  }
  return reasons;
}
