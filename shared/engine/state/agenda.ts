// Where a flow goes after a node: along its paths, out of its calls, or to its end.
import type { CancelReason, FailReason } from '../../contract/stored-run.ts';
import type { Pending, Via } from '../../storage/flow-items.ts';
import { nodeOf, type CallNode, type Workflow } from '../../workflow/model/graph.ts';
import type { FlowData } from './flow-data.ts';
import { takeErrorEdge, type NodeResult } from './node-result.ts';

/** The failures that a `call` node's `error` edge handles. Any other ends the flow wherever it stands. */
const handledByCall = new Set<FailReason | CancelReason>([
  'script_error',
  'script_failed',
  'branch_failed',
  'batch_stopped',
  'invalid_input',
  'no_answer',
  'model_unavailable',
  'model_error',
  'interrupted',
  'browser_lost',
]);

interface Position {
  workflow: Workflow;
  node: string;
  data: FlowData;
  agenda: Pending[];
}

export interface Advance {
  /** The node's result, or what it has become now that a call handles its failure. */
  result: NodeResult;
  /** Undefined if the flow ends. */
  to?: { node: string; via: Via };
  agenda: Pending[];
}

export function advance(from: Position, result: NodeResult): Advance {
  const { workflow, agenda } = from;
  const callAt = (key: string): CallNode => nodeOf(workflow, key) as CallNode;
  const pending = (paths: string[], via: Via): Pending[] => paths.map((node) => ({ node, via }));
  const startWith = (first: Pending[]): Advance => {
    let [to, ...rest] = [...first, ...agenda];
    // A call that reaches the front has no path left, so it returns.
    while (to && 'call' in to) [to, ...rest] = [...pending(callAt(to.call).next, 'next'), ...rest];
    return { result, to, agenda: rest };
  };

  switch (result.kind) {
    case 'follow':
      return startWith(pending(result.paths, result.via));
    case 'call':
      return startWith([{ node: result.node, via: 'flow' }, { call: from.node }]);
    case 'batch':
      // A path starts with an empty agenda, so it ends where its nodes do, and no call around the batch sees it fail.
      return result.start
        ? { result, to: { node: result.start.node, via: result.start.path }, agenda: [] }
        : { result, to: { node: from.node, via: 'return' }, agenda };
    case 'retry':
      return startWith([{ node: from.node, via: 'retry' }]);
    case 'end': {
      const { ending } = result;
      if (ending.status === 'completed' || !ending.error || !handledByCall.has(ending.reason))
        return { result, agenda };
      const at = agenda.findIndex((entry) => 'call' in entry && callAt(entry.call).error.length > 0);
      const handler = agenda[at];
      if (!handler || !('call' in handler)) return { result, agenda };
      const handled = takeErrorEdge(result.data ?? from.data, callAt(handler.call), ending.error);
      return advance({ ...from, agenda: agenda.slice(at + 1) }, { ...result, ...handled });
    }
  }
}
