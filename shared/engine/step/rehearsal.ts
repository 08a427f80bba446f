// A rehearsal runs a workflow without the nodes that are not idempotent, to find out whether the site has changed.
import { errorAt } from '../../contract/stored-run.ts';
import type { WorkflowNode } from '../../workflow/model/graph.ts';
import { stopPath, type NodeResult } from '../state/node-result.ts';
import type { Flow } from './flow.ts';

/** The step's result, if a rehearsal must not run its node. */
export function stopOfRehearsal(
  { isRehearsal, state, browser, events }: Flow,
  node: WorkflowNode,
): NodeResult | undefined {
  if (!isRehearsal || !('idempotent' in node) || node.idempotent) return undefined;
  const remedy = `If "${node.key}" is safe to repeat, as a sign-in is, give it idempotent: true.`;
  if (state.batch?.path?.kind === 'setup') {
    const error = errorAt(node.key, 'NotIdempotent', `A rehearsal cannot try any item without it. ${remedy}`);
    return { kind: 'end', ending: { status: 'completed', outcome: 'failure', result: null }, error, wasNotRun: true };
  }
  if (node.type === 'browser' && !browser.live && state.page === 'blank' && !state.closing) {
    const text = `The rehearsal stops before it has opened a page, so it says nothing about the site. ${remedy}`;
    events.emit({ type: 'log.warning', node: node.key, text });
  }
  return stopPath('this node is not idempotent');
}

/** An `error` edge, a tolerated branch or `finally` would otherwise hide that a step has failed. */
export async function noteRehearsalError(
  { isRehearsal, state, store }: Flow,
  { kind, error }: NodeResult,
): Promise<void> {
  // A failure that ends a batch's path shows in the item's status, once its attempts are used up.
  if (!isRehearsal || !error || kind === 'retry' || (kind === 'end' && state.batch?.path)) return;
  if (!(await store.run()).rehearsalError)
    await store.updateRun({ set: { rehearsalError: await store.values.write(error) } });
}
