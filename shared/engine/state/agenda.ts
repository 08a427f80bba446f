// Where a flow goes after a visit: along its paths, out of its calls, or to its end.
import type { CancelReason, FailReason, Pending, Via } from '../../storage/run-items.ts';
import { nodeOf, type CallNode } from '../../workflow/model/graph.ts';
import type { Flow } from '../step/flow.ts';
import { takeErrorEdge, type Visit } from './node-result.ts';

/** The rest end a flow wherever it stands. */
const handledByACall = new Set<FailReason | CancelReason>([
  'script_error',
  'script_failed',
  'branch_failed',
  'invalid_input',
  'no_answer',
  'model_unavailable',
  'model_error',
  'interrupted',
  'browser_lost',
]);

export interface Advance {
  /** The visit, or what it has become now that a call handles its failure. */
  visit: Visit;
  /** Undefined if the flow ends. */
  to?: { node: string; via: Via };
  agenda: Pending[];
}

export async function agendaOf({ state, store }: Flow): Promise<Pending[]> {
  return state.agenda ? store.values.read(state.agenda) : [];
}

export function advance(flow: Flow, visit: Visit, agenda: Pending[]): Advance {
  const callAt = (key: string): CallNode => nodeOf(flow.workflow, key) as CallNode;
  const { ending } = visit;
  if (ending) {
    if (ending.status === 'completed' || !ending.error || !handledByACall.has(ending.reason)) return { visit, agenda };
    const at = agenda.findIndex((pending) => 'call' in pending && callAt(pending.call).error.length > 0);
    const handler = agenda[at];
    if (!handler || !('call' in handler)) return { visit, agenda };
    const handled = takeErrorEdge(visit.data ?? flow.data, callAt(handler.call), ending.error);
    return advance(flow, { ...visit, ...handled, ending: undefined }, agenda.slice(at + 1));
  }

  const pendingOf = ({ paths, via }: NonNullable<Visit['next']>): Pending[] => paths.map((node) => ({ node, via }));
  let [head, ...rest] = [
    ...(visit.next ? pendingOf(visit.next) : []),
    ...(visit.isCall ? [{ call: flow.state.node }] : []),
    ...agenda,
  ];
  while (head && 'call' in head)
    [head, ...rest] = [...pendingOf({ paths: callAt(head.call).next, via: 'next' }), ...rest];
  return { visit, to: head, agenda: rest };
}
