// One step: run the flow's next node under the rules for interruptions, and commit. Every driver calls this.
import { deadline } from '../core/async.ts';
import { StepwrightError, Stop } from '../core/errors.ts';
import { limits } from '../core/limits.ts';
import type { Ending } from '../storage/run-items.ts';
import { formatDuration } from '../workflow/duration.ts';
import { nodeOf, type WorkflowNode } from '../workflow/graph.ts';
import { commit, commitEnding } from './commit.ts';
import type { Flow } from './flow.ts';
import { visitBrowserNode } from './nodes/browser.ts';
import { visitOutputNode } from './nodes/output.ts';
import { BrowserLost, Cancelled, Marked } from './stops.ts';
import { stepErrorOf, takeErrorEdge, type Visit } from './visit.ts';

export interface StepBounds {
  /** If this aborts, nothing is committed. */
  leaving?: AbortSignal;
  /** All the time that this process has left for a script. */
  longestMs?: number;
}

/** Afterwards the flow's state names the next node or has an ending. */
export async function runStep(flow: Flow, bounds: StepBounds): Promise<void> {
  const node = cutToFit(nodeOf(flow.workflow, flow.state.node), bounds);
  const marked = Marked.on(flow.state);
  if (marked) return commitEnding(flow, marked.ending);
  const cancelled = reasonToCancel(flow);
  if (cancelled) return commitEnding(flow, cancellation(flow, node, cancelled));
  if (mustNotRepeat(flow, node)) return commitInterruption(flow, node, 'Its process ended', 0);

  const startedAt = performance.now();
  const elapsed = (): number => Math.round(performance.now() - startedAt);
  using runLimit = deadline(flow.workflow.timeoutMs - flow.state.spentMs, () => timedOut(flow));
  const signal = AbortSignal.any([flow.lease.signal, runLimit.signal, ...(bounds.leaving ? [bounds.leaving] : [])]);
  let visit: Visit;
  try {
    visit = await visitNode(flow, node, signal);
  } catch (error) {
    if (error instanceof BrowserLost) {
      await flow.browser.close();
      if (mustNotRepeat(flow, node)) return await commitInterruption(flow, node, 'The browser died', elapsed());
      if (await redirectAfterLoss(flow, node, error)) return await runStep(flow, bounds);
    }
    visit = stoppedVisit(flow, node, error);
  }
  await commit(flow, visit, elapsed());
}

function cutToFit(node: WorkflowNode, { longestMs = Infinity }: StepBounds): WorkflowNode {
  return 'timeoutMs' in node ? { ...node, timeoutMs: Math.min(node.timeoutMs, longestMs) } : node;
}

async function visitNode(flow: Flow, node: WorkflowNode, signal: AbortSignal): Promise<Visit> {
  flow.events.emit('step.started', node.key, { name: node.name });
  return node.type === 'browser' ? visitBrowserNode(flow, node, signal) : visitOutputNode(flow, node);
}

function reasonToCancel(flow: Flow): Cancelled | undefined {
  const { state, workflow } = flow;

  if (state.spentMs >= workflow.timeoutMs) return timedOut(flow);
  if (state.seq - state.budgetSeq < workflow.maxSteps) return undefined;
  return new Cancelled(
    'max_steps',
    `The flow has taken ${workflow.maxSteps} steps, its maxSteps. End the loop, or raise maxSteps.`,
  );
}

function timedOut({ workflow }: Flow): Cancelled {
  return new Cancelled(
    'timeout',
    `The run passed its time limit of ${formatDuration(workflow.timeoutMs)}. Raise the workflow's timeout.`,
  );
}

function cancellation(flow: Flow, node: WorkflowNode, cancelled: Cancelled): Ending {
  return { status: 'cancelled', reason: cancelled.reason, error: stepErrorOf(flow, node, cancelled) };
}

/** The step has reached the outside world, and nobody knows with what effect. */
function mustNotRepeat(flow: Flow, node: WorkflowNode): boolean {
  return flow.hasActed && node.type === 'browser' && !node.idempotent;
}

async function commitInterruption(flow: Flow, node: WorkflowNode, cause: string, ms: number): Promise<void> {
  const message =
    `${cause} after this step had begun to act, so the step is not run again. ` +
    'See on the site what it did, then go on with "resume --from NODE". If it is safe to repeat, set idempotent: true.';
  const error = stepErrorOf(flow, node, new StepwrightError('Interrupted', message));
  const visit: Visit =
    node.type === 'browser' && node.error.length > 0
      ? takeErrorEdge(flow, node, error)
      : { error, ending: { status: 'failed', reason: 'interrupted', error } };
  await commit(flow, visit, ms, { page: 'blank' });
}

/** Points the flow at the node that can start from a blank page, if there is one. */
async function redirectAfterLoss(flow: Flow, node: WorkflowNode, { message }: BrowserLost): Promise<boolean> {
  const { losses, page } = flow.state;
  const to = page === 'blank' ? node.key : flow.workflow.onBrowserLost;
  // Losing the browser on the way back to the node counts against that node too.
  const count = (losses?.count ?? 0) + 1;
  const isSameTrouble = losses?.node === node.key || node.key === flow.workflow.onBrowserLost;
  const next = losses && isSameTrouble ? { ...losses, count } : { node: node.key, count: 1 };
  if (to === undefined || next.count > limits.recoveriesInARow) return false;
  flow.events.emit('browser.lost', node.key, { to, text: message });
  await flow.update({ node: to, page: 'blank', actedAt: undefined, checkpoint: undefined, losses: next });
  return true;
}

function stoppedVisit(flow: Flow, node: WorkflowNode, thrown: unknown): Visit {
  const error = stepErrorOf(flow, node, thrown);
  if (thrown instanceof Marked) return { error, ending: thrown.ending };
  if (thrown instanceof Cancelled) return { error, ending: cancellation(flow, node, thrown) };
  if (thrown instanceof BrowserLost) {
    const hasRecovery = flow.workflow.onBrowserLost !== undefined || flow.state.page === 'blank';
    error.message += hasRecovery
      ? ` It was lost again after each of ${limits.recoveriesInARow} recoveries in a row. Run "doctor".`
      : ' Name a node to start again from in onBrowserLost, or go on with "resume --from NODE".';
    return { error, ending: { status: 'failed', reason: 'browser_lost', error } };
  }
  if (thrown instanceof Stop) throw thrown;
  return { error, ending: { status: 'failed', reason: 'internal', error } };
}
