// What becomes of a step that was cut off, and of a flow that has lost its browser.
import { StepwrightError } from '../../core/errors.ts';
import { limits } from '../../core/limits.ts';
import type { FlowItem } from '../../storage/run-items.ts';
import { reachableFrom, type WorkflowNode } from '../../workflow/model/graph.ts';
import { commit } from './commit.ts';
import type { Flow } from './flow.ts';
import { loopsOf } from '../nodes/control.ts';
import type { BrowserLost } from '../state/stops.ts';
import { failNode } from '../state/node-result.ts';

/** The step has reached the outside world, and nobody knows with what effect. */
export function mustNotRepeat(flow: Flow, node: WorkflowNode): boolean {
  return flow.hasActed && 'idempotent' in node && !node.idempotent;
}

export async function commitInterruption(flow: Flow, node: WorkflowNode, cause: string, ms: number): Promise<void> {
  const message =
    `${cause} after this step had begun to act, so the step is not run again. ` +
    'See on the site what it did, then go on with "resume --from NODE". If it is safe to repeat, set idempotent: true.';
  await commit(flow, failNode(flow, node, new StepwrightError('Interrupted', message), 'interrupted'), ms, {
    page: 'blank',
  });
}

/** A branch does not take a way that leads to its own fan-out, where it would do every branch's work again. */
export function recoveryNodeOf({ workflow, state: { branch } }: Flow): string | undefined {
  const { onBrowserLost } = workflow;
  return branch && onBrowserLost !== undefined && reachableFrom(workflow, [onBrowserLost]).has(branch.node)
    ? undefined
    : onBrowserLost;
}

/** The step began on a page that can be had again: a blank one, or a branch's copy of its parent's. `finally` makes do with a blank one. */
export function canTryAgain({ state: { page, checkpoint, closing } }: Flow): boolean {
  return closing !== undefined || page === 'blank' || (page === 'saved' && checkpoint?.borrowed === true);
}

/** Points the flow at the node that can start from a blank page, if there is one. */
export async function redirectAfterLoss(flow: Flow, node: WorkflowNode, { message }: BrowserLost): Promise<boolean> {
  const { losses } = flow.state;
  const staysHere = canTryAgain(flow);
  const to = staysHere ? node.key : recoveryNodeOf(flow);
  // Losing the browser on the way back to the node counts against that node too.
  const count = (losses?.count ?? 0) + 1;
  const isSameTrouble = losses?.node === node.key || node.key === flow.workflow.onBrowserLost;
  const next = losses && isSameTrouble ? { ...losses, count } : { node: node.key, count: 1 };
  if (to === undefined || next.count > limits.recoveriesInARow) return false;
  flow.events.emit('browser.lost', node.key, { to, text: message });
  const restart: Partial<FlowItem> = staysHere
    ? { ...(flow.state.closing && { page: 'blank', checkpoint: undefined }) }
    : { page: 'blank', checkpoint: undefined, agenda: undefined, loops: await rewoundLoops(flow) };
  await flow.update({
    ...restart,
    node: to,
    actedAt: undefined,
    failures: staysHere ? flow.state.failures : undefined,
    losses: next,
  });
  return true;
}

/** Each loop's pass was cut short, so it gives the same item again. */
async function rewoundLoops(flow: Flow): Promise<FlowItem['loops']> {
  const loops = await loopsOf(flow);
  return loops.length > 0
    ? flow.store.values.write(loops.map((position) => ({ ...position, again: true })))
    : undefined;
}
