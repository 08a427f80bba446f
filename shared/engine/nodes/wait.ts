import type { Waiting } from '../../storage/run-items.ts';
import { waitMsOf } from '../../workflow/model/duration.ts';
import type { WaitNode } from '../../workflow/model/graph.ts';
import { expand } from '../../workflow/expressions/templates.ts';
import type { Flow } from '../step/flow.ts';
import { scopesFor } from '../scopes.ts';
import { onward, type Visit } from '../state/node-result.ts';

/** The first visit gives the pause, and the driver comes back when it is over. */
export async function visitWaitNode(flow: Flow, node: WaitNode): Promise<Visit | { pause: Waiting }> {
  if (flow.state.pause) return onward(node);
  const since = Date.now();
  return { pause: { since, until: since + waitMsOf(expand(node.for, await scopesFor(flow, node.for))) } };
}
