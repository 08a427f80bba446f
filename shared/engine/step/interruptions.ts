// What happens to a step that was cut off, and to a flow that has lost its browser or its sandbox.
import { StepwrightError } from '../../core/errors.ts';
import { limits } from '../../core/limits.ts';
import { reachableFrom, type WorkflowNode } from '../../workflow/model/graph.ts';
import { failNode, stepErrorOf } from '../state/node-result.ts';
import type { BrowserLost } from '../state/stops.ts';
import { restartAfterLoss, retryAfterKill, retryAfterLoss } from '../state/transitions.ts';
import { commit } from './commit.ts';
import type { Flow } from './flow.ts';

/** The step has reached the outside world, and nobody knows with what effect. */
export function mustNotRepeat(flow: Flow, node: WorkflowNode): boolean {
  return flow.hasActed && 'idempotent' in node && !node.idempotent;
}

export async function commitInterruption(
  flow: Flow,
  node: WorkflowNode,
  cause: string,
  ms: number,
  { losesPage = !flow.browser.isAttached } = {},
): Promise<void> {
  const message =
    `${cause} after this step had begun to act, so the step is not run again. ` +
    'Check on the site what it did, then continue with "resume --from NODE". If it is safe to repeat, set idempotent: true.';
  const error = stepErrorOf(flow, node, new StepwrightError('Interrupted', message));
  await commit(flow, failNode(node, error, 'interrupted', flow.data), ms, { losesPage });
}

/** The node at which the flow can continue without its page, if there is one. */
export function recoveryNodeOf(flow: Flow): string | undefined {
  const { workflow, state } = flow;
  if (canRetryInPlace(flow)) return state.node;
  // A batch recovers by itself, through its `setup`.
  if (state.batch ?? state.branch?.sending) return undefined;
  const { onBrowserLost } = workflow;
  if (!state.branch || onBrowserLost === undefined) return onBrowserLost;
  // A branch that reached its own fan-out again would repeat the work of every branch.
  return reachableFrom(workflow, [onBrowserLost]).has(state.branch.node) ? undefined : onBrowserLost;
}

/** The step began on a blank page or on a branch's copy of its parent's, or it is part of `finally`, which needs none. */
function canRetryInPlace({ state: { page, checkpoint, closing, batch } }: Flow): boolean {
  return (closing !== undefined && !batch) || page === 'blank' || (page === 'saved' && checkpoint?.borrowed === true);
}

/** Sends the flow to its recovery node. Returns false if there is none, or if recovering has failed too often. */
export async function recoverFromLoss(flow: Flow, { message }: BrowserLost): Promise<boolean> {
  const { state, store, lease } = flow;
  const [{ node, losses: earlier }, to] = [state, recoveryNodeOf(flow)];
  // Losing the browser on the way back to a node counts against that node too.
  const isSameTrouble = earlier && (earlier.node === node || node === flow.workflow.onBrowserLost);
  const losses = isSameTrouble ? { ...earlier, count: earlier.count + 1 } : { node, count: 1 };
  if (to === undefined || losses.count > limits.recoveriesInARow) return false;
  flow.events.emit({ type: 'browser.lost', node, to, text: message });
  if (canRetryInPlace(flow)) await lease.apply(retryAfterLoss(state, losses));
  else {
    // Each loop's pass was cut short, so the loop hands out the same item again.
    const loops = (await store.values.readList(state.loops)).map((position) => ({ ...position, again: true }));
    const acted = (await store.values.readList(state.actedNodes)).map((each) => ({ ...each, isBeforeLoss: true }));
    const lists = { loops: await store.values.writeList(loops), actedNodes: await store.values.writeList(acted) };
    await lease.apply(restartAfterLoss({ node: to, losses, ...lists }));
  }
  return true;
}

/** Prepares to run the step again on the same page, after its sandbox or its connection was lost. Returns false if that has happened too often. */
export async function recoverFromKill(
  { state, lease, events }: Flow,
  { message }: Pick<Error, 'message'>,
): Promise<boolean> {
  const { node, losses } = state;
  const count = (losses?.node === node ? losses.count : 0) + 1;
  if (count > limits.recoveriesInARow) return false;
  events.emit({ type: 'log.warning', node, text: `${message} The step is run again.` });
  await lease.apply(retryAfterKill({ node, count }));
  return true;
}
