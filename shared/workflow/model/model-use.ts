import { own } from '../../core/json.ts';
import { propertiesOf, requiredOf } from '../schemas/coerce.ts';
import { edgesOf, type BrowserNode, type Workflow } from './graph.ts';

export interface ModelUse {
  node: string;
  reasons: string[];
}

export interface ModelNeed extends ModelUse {
  /** The node always needs a model. */
  isCertain: boolean;
  /** The node's model is `none`. */
  isModelDisabled: boolean;
}

/** The need is `optional` for an input that is simply omitted when there is no model. */
type Reason = [text: string, need: 'certain' | 'possible' | 'optional'];

/** Returns the nodes that may need a model. A script that contains a handoff is assumed to always return one. */
export function modelNeeds(workflow: Workflow, mayHandOff: (script: string) => boolean): ModelNeed[] {
  const nodes = [...workflow.nodes.values()];
  const edgeTargets = new Set(nodes.flatMap((node) => edgesOf(node).map(({ to }) => to)));
  return nodes.flatMap((node) => {
    if (node.type !== 'browser' && node.type !== 'llm') return [];
    const isModelDisabled = (node.model ?? workflow.model) === 'none';
    const all: Reason[] =
      node.type === 'llm'
        ? [['it is an llm node', 'certain']]
        : reasonsOf(workflow, node, edgeTargets.has(node.key), mayHandOff);
    const reasons = all.filter(([, need]) => !isModelDisabled || need !== 'optional');
    if (reasons.length === 0) return [];
    const isCertain = reasons.some(([, need]) => need === 'certain');
    return [{ node: node.key, reasons: reasons.map(([text]) => text), isCertain, isModelDisabled }];
  });
}

function reasonsOf(
  workflow: Workflow,
  node: BrowserNode,
  hasIncomingEdge: boolean,
  mayHandOff: (script: string) => boolean,
): Reason[] {
  if (!node.script) return [['it has instructions and no script', 'certain']];
  const reasons: Reason[] = [];
  if (node.onScriptFailure === 'fallback')
    reasons.push(['it falls back on its instructions if the script fails', 'possible']);
  const { transitions } = node;
  const mayStayOpen = transitions.some(({ selector }) => !selector) && !transitions.some(({ otherwise }) => otherwise);
  if (transitions.length > 1 && mayStayOpen && !mayHandOff(node.script)) {
    reasons.push([
      'it has several transitions, none with otherwise: true, and its script returns no handoff',
      'possible',
    ]);
  }

  for (const [name, property] of Object.entries(propertiesOf(node.inputs))) {
    const from = node.pins.get(name)?.from;
    const hasDefault = own(property, 'default') !== undefined;
    const isRequired = requiredOf(node.inputs).includes(name) && !hasDefault;
    const input = own(propertiesOf(workflow.inputs), name);
    const isAlwaysSupplied =
      !workflow.inputs || requiredOf(workflow.inputs).includes(name) || own(input, 'default') !== undefined;
    const mayComeFromEarlierNode = hasIncomingEdge && from !== 'workflow_input';
    const add = (text: string, need: Reason[1]): number => reasons.push([text, isRequired ? need : 'optional']);
    if (from === 'llm') add(`its input "${name}" is pinned to the model`, 'certain');
    else if (from === 'dictionary' || hasDefault || isAlwaysSupplied || mayComeFromEarlierNode) continue;
    else if (input === undefined) add(`nothing supplies its input "${name}"`, 'certain');
    else add(`a run may leave out its input "${name}", which has no default`, 'possible');
  }
  return reasons;
}

export function modelsNamedIn({ model, nodes }: Workflow): string[] {
  const names = [model, ...[...nodes.values()].map((node) => ('model' in node ? node.model : undefined))];
  return names.filter((name) => name !== undefined).filter((name) => name !== 'none');
}
