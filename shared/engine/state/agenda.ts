// Where a flow goes after a node: along its paths, out of its calls and tools, or to its end.
import type { CancelReason, FailReason } from '../../contract/stored-run.ts';
import type { Pending, Via } from '../../storage/flow-items.ts';
import { nodeOf, type CallNode, type LlmNode, type Workflow } from '../../workflow/model/graph.ts';
import type { FlowData } from './flow-data.ts';
import { follow, takeErrorEdge, type NodeResult } from './node-result.ts';
import { endTool, noteInTools } from './tool-calls.ts';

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
  /** The node is not idempotent, and may have made an outward call. */
  hasActed: boolean;
}

export interface Advance {
  /** The node's result, or what it has become now that a call handles its failure. */
  result: NodeResult;
  /** Undefined if the flow ends. */
  to?: { node: string; via: Via };
  agenda: Pending[];
}

export function advance(from: Position, given: NodeResult): Advance {
  const waiting = from.agenda.filter((entry) => !('handed' in entry));
  const { result, agenda } = noteInTools(waiting, given, from.hasActed);
  const next = route({ ...from, agenda }, result);
  // A flow that ends keeps its whole agenda, so that it can be resumed where it stopped.
  if (!next.to) return result.kind === 'end' ? { ...next, agenda: from.agenda } : next;
  return result.handed ? { ...next, agenda: [{ handed: result.handed }, ...next.agenda] } : next;
}

function route(from: Position, result: NodeResult): Advance {
  const { workflow, agenda } = from;
  const pending = (paths: string[], via: Via): Pending[] => paths.map((node) => ({ node, via }));
  const startWith = ([first, ...rest]: Pending[]): Advance => {
    if (!first || 'node' in first) return { result, to: first, agenda: rest };
    // A call or a tool that reaches the front has no path left, so it returns.
    if ('call' in first)
      return startWith([...pending((nodeOf(workflow, first.call) as CallNode).next, 'next'), ...rest]);
    if ('handed' in first) return startWith(rest);
    return { result, to: { node: first.tool.node, via: 'return' }, agenda: [{ handed: first.tool }, ...rest] };
  };

  switch (result.kind) {
    case 'follow':
      return startWith([...pending(result.paths, result.via), ...agenda]);
    case 'call':
      return startWith([{ node: result.node, via: 'flow' }, { call: from.node }, ...agenda]);
    case 'tool':
      return startWith([{ node: result.node, via: 'tool' }, { tool: result.exchange }, ...agenda]);
    case 'batch':
      // A path starts with an empty agenda, so it ends where its nodes do, and no call around the batch sees it fail.
      return result.start
        ? { result, to: { node: result.start.node, via: result.start.path }, agenda: [] }
        : { result, to: { node: from.node, via: 'return' }, agenda };
    case 'retry':
      return startWith([{ node: from.node, via: 'retry' }, ...agenda]);
    case 'end':
      return routeEnding(from, result) ?? { result, agenda };
  }
}

/** Finds the nearest call or tool that handles the ending, and goes on from there. */
function routeEnding(from: Position, result: NodeResult & { kind: 'end' }): Advance | undefined {
  const { workflow, agenda } = from;
  const { ending } = result;
  for (const [at, entry] of agenda.entries()) {
    const outside = agenda.slice(at + 1);
    const returned = 'tool' in entry && endTool(entry.tool, result);
    if (returned) return route({ ...from, agenda: [{ tool: returned }, ...outside] }, { ...result, ...follow([]) });
    if (ending.status === 'completed' || !ending.error || !handledByCall.has(ending.reason)) continue;
    // A Keen agent's `error` edge leads to another model, which could call an interrupted tool again.
    const key = 'call' in entry ? entry.call : 'tool' in entry && !entry.tool.keen ? entry.tool.node : undefined;
    const handler = key === undefined ? undefined : (nodeOf(workflow, key) as CallNode | LlmNode);
    if (!handler?.error.length) continue;
    const handled = takeErrorEdge(result.data ?? from.data, handler, ending.error);
    return route({ ...from, agenda: outside }, { ...result, ...handled });
  }
  return undefined;
}
