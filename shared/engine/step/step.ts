// One step: run the flow's next node under the rules for interruptions, and commit. Every driver calls this.
import { deadline } from '../../core/async.ts';
import { InputError, Stop } from '../../core/errors.ts';
import { limits } from '../../core/limits.ts';
import type { Ending, Pause } from '../../storage/run-items.ts';
import { nodeOf, pauses, type WorkflowNode } from '../../workflow/model/graph.ts';
import { startClock } from './branches.ts';
import { commit, commitEnding } from './commit.ts';
import type { Flow } from './flow.ts';
import { canTryAgain, commitInterruption, mustNotRepeat, recoveryNodeOf, redirectAfterLoss } from './interruptions.ts';
import { visitNode } from '../nodes/index.ts';
import { BrowserLost, Cancelled, Marked, timedOut } from '../state/stops.ts';
import { stepErrorOf, type Visit } from '../state/node-result.ts';

export interface StepBounds {
  /** If this aborts, nothing is committed. */
  leaving?: AbortSignal;
  /** All the time that this process has left for a script. */
  longestMs?: number;
}

/** Afterwards the flow's state names the next node, has an ending, or has a pause that the driver must see out first. */
export async function runStep(flow: Flow, bounds: StepBounds): Promise<void> {
  const node = cutToFit(nodeOf(flow.workflow, flow.state.node), bounds);
  const marked = Marked.on(flow.state);
  if (marked) return commitEnding(flow, marked.ending);
  await startClock(flow);
  const cancelled = reasonToCancel(flow);
  if (cancelled) return commitEnding(flow, cancellation(flow, node, cancelled));
  if (mustNotRepeat(flow, node)) return commitInterruption(flow, node, 'Its process ended', 0);

  // That was the wait before a retry.
  if (flow.state.pause && !pauses(node)) await flow.update({ pause: undefined });
  const { pause, closing } = flow.state;
  flow.files.useBundle(flow.bundle);
  await flow.learnSecretAnswers();
  // Someone may be thinking at a prompt, so no time counts but a script's own.
  const isTimed = !flow.services.debugger;
  if (!pause) flow.events.emit('step.started', node.key, { name: node.name, step: flow.state.seq });
  const startedAt = performance.now() - (pause ? Date.now() - pause.since : 0);
  const elapsed = (): number => Math.round(performance.now() - startedAt);
  using runLimit = deadline(isTimed ? flow.workflow.timeoutMs - flow.state.spentMs : Infinity, () =>
    timedOut(flow.workflow),
  );
  const signal = AbortSignal.any([flow.lease.signal, runLimit.signal, ...(bounds.leaving ? [bounds.leaving] : [])]);
  let visit: Visit;
  try {
    const endsAt = isTimed
      ? performance.now() + Math.min(limits.longestScriptMs, bounds.longestMs ?? Infinity)
      : Infinity;
    const made = await visitNode(flow, node, { signal, endsAt });
    if ('pause' in made)
      return await flow.update({ pause: closing ? withinTheTimeLeft(flow, made.pause) : made.pause });
    visit = made;
  } catch (error) {
    if (error instanceof BrowserLost) {
      await flow.browser.close();
      if (mustNotRepeat(flow, node)) return await commitInterruption(flow, node, 'The browser died', elapsed());
      await flow.once.giveBack();
      if (await redirectAfterLoss(flow, node, error)) return await runStep(flow, bounds);
    }
    visit = stoppedVisit(flow, node, error);
  }
  await commit(flow, { spentMs: isTimed && (!pause || closing) ? undefined : flow.state.spentMs, ...visit }, elapsed());
}

/** How long the flow's next step can take. A model's turn after a script gets as long again. */
export function longestStepMs(flow: Flow): number {
  const node = nodeOf(flow.workflow, flow.state.node);
  if (!('timeoutMs' in node)) return 0;
  const mayFallBack =
    node.type === 'browser' && node.script && node.onScriptFailure === 'fallback' && flow.model.nameFor(node);
  return Math.min(node.timeoutMs * (mayFallBack ? 2 : 1), limits.longestScriptMs);
}

/** In `finally`, waiting counts too. */
function withinTheTimeLeft({ workflow, state }: Flow, pause: Pause): Pause {
  return 'until' in pause
    ? { ...pause, until: Math.min(pause.until, pause.since + workflow.timeoutMs - state.spentMs) }
    : pause;
}

function cutToFit(node: WorkflowNode, { longestMs = Infinity }: StepBounds): WorkflowNode {
  return 'timeoutMs' in node ? { ...node, timeoutMs: Math.min(node.timeoutMs, longestMs) } : node;
}

function reasonToCancel(flow: Flow): Cancelled | undefined {
  const { state, workflow } = flow;

  if (state.spentMs >= workflow.timeoutMs) return timedOut(flow.workflow);
  if (state.seq - state.budgetSeq < workflow.maxSteps) return undefined;
  return new Cancelled(
    'max_steps',
    `The flow has taken ${workflow.maxSteps} steps, its maxSteps. End the loop, or raise maxSteps.`,
  );
}

function cancellation(flow: Flow, node: WorkflowNode, cancelled: Cancelled): Ending {
  return { status: 'cancelled', reason: cancelled.reason, error: stepErrorOf(flow, node, cancelled) };
}

function stoppedVisit(flow: Flow, node: WorkflowNode, thrown: unknown): Visit {
  const error = stepErrorOf(flow, node, thrown);
  if (thrown instanceof Marked) return { error, ending: thrown.ending };
  if (thrown instanceof Cancelled) return { error, ending: cancellation(flow, node, thrown) };
  if (thrown instanceof BrowserLost) {
    const hasRecovery = recoveryNodeOf(flow) !== undefined || canTryAgain(flow);
    error.message += hasRecovery
      ? ` It was lost again after each of ${limits.recoveriesInARow} recoveries in a row. Run "doctor".`
      : ' Name a node to start again from in onBrowserLost, or go on with "resume --from NODE".';
    return { error, ending: { status: 'failed', reason: 'browser_lost', error } };
  }
  if (thrown instanceof Stop) throw thrown;
  // The workflow's `browser` settings could not be filled in.
  const isTheUsers = thrown instanceof InputError || error.name === 'CredentialError';
  return { error, ending: { status: 'failed', reason: isTheUsers ? 'invalid_input' : 'internal', error } };
}
