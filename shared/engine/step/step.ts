// One step: run the flow's next node under the rules for interruptions, and commit. Both runtimes call this.
import { InputError, Stop } from '../../core/errors.ts';
import { limits } from '../../core/limits.ts';
import { SandboxKilled } from '../../sandbox/host/child-process.ts';
import { fanOutOf, questionOf, type Pause } from '../../storage/flow-items.ts';
import { nodeOf, pauses, type WorkflowNode } from '../../workflow/model/graph.ts';
import { runNode } from '../nodes/index.ts';
import { failFlow, failNode, stepErrorOf, type NodePause, type NodeResult } from '../state/node-result.ts';
import { stepResultOf, type StepResult } from '../state/step-result.ts';
import { BrowserLost, KeyTaken, OverBudget, StopRequested, timedOut } from '../state/stops.ts';
import { grantPause, runAfterPause, setPause } from '../state/transitions.ts';
import { continueSpentTime } from './branch-passes.ts';
import { waitForTurn } from './browser-turn.ts';
import { commit, commitEnding, commitStop } from './commit.ts';
import type { Flow } from './flow.ts';
import {
  commitInterruption,
  mustNotRepeat,
  recoverFromKill,
  recoverFromLoss,
  recoveryNodeOf,
} from './interruptions.ts';
import { nodeContextOf } from './node-context.ts';
import { stopOfRehearsal } from './rehearsal.ts';
import { warnIfRepeated } from './repeats.ts';
import { canPauseBefore, pauseBefore, resultOfTakeover } from './takeover.ts';

export interface StepBounds {
  /** If this aborts, nothing is committed. */
  exiting?: AbortSignal;
  /** All the time that this process has left for a script. */
  longestMs?: number;
}

export async function runStep(flow: Flow, bounds: StepBounds): Promise<StepResult> {
  await takeStep(flow, bounds);
  return stepResultOf(flow.state);
}

/** How long the flow's next step can take. A model that takes over from a script gets as long again. */
export function longestStepMs(flow: Flow): number {
  const node = nodeOf(flow.workflow, flow.state.node);
  // A batch may have a large file to read, or a key to wait for.
  if (node.type === 'batch') return 2 * limits.busyKeyWaitMs;
  if (!('timeoutMs' in node)) return 0;
  const mayFallBack =
    node.type === 'browser' && node.script && node.onScriptFailure === 'fallback' && flow.models.nameFor(node);
  return Math.min(node.timeoutMs * (mayFallBack ? 2 : 1), limits.longestScriptMs);
}

async function takeStep(flow: Flow, bounds: StepBounds): Promise<void> {
  const node = withTimeoutWithin(nodeOf(flow.workflow, flow.state.node), bounds);
  await flow.closeToPerson();
  const request = StopRequested.on(flow.state);
  // A run can be stopped from a process that has no address for its browser.
  await flow.browser.attach().catch((error: unknown) => {
    if (!request || error instanceof Stop) throw error;
  });
  if (request) return commitStop(flow, request);
  await continueSpentTime(flow);
  const over = checkBudget(flow);
  if (over)
    return commitEnding(flow, { status: 'cancelled', reason: over.reason, error: stepErrorOf(flow, node, over) });
  const question = questionOf(flow.state);
  // An `ask` node deals with its own takeover.
  const takeover = question?.takeover && question.takeover !== 'ask' ? question : undefined;
  if (!takeover && mustNotRepeat(flow, node)) return commitInterruption(flow, node, 'Its process ended', 0);

  // A node that does not pause can only have been waiting for its retry, or for its turn at a browser.
  const hasWaitedForTurn = flow.state.pause && 'behind' in flow.state.pause;
  if (flow.state.pause && !takeover && (!pauses(node) || hasWaitedForTurn)) await flow.lease.apply(setPause(undefined));
  const wait = await waitForTurn(flow, node);
  if (wait) return flow.lease.apply(setPause(wait));
  const [{ clock }, { pause, closing, seq, spentMs }] = [flow.store, flow.state];
  flow.files.useBundle(flow.bundle);
  await flow.loadSecretAnswers();
  // Between its paths a batch node only keeps the books, which is no step to anyone who follows the run.
  const isBetweenPaths = flow.state.batch !== undefined && !flow.state.batch.path;
  const isPausing = flow.state.pauseRequested && !pause && !isBetweenPaths && canPauseBefore(flow, node);
  if (!pause && !isBetweenPaths) flow.events.emit({ type: 'step.started', node: node.key, name: node.name, step: seq });
  if (!pause) await warnIfRepeated(flow);
  const notRun = stopOfRehearsal(flow, node);
  if (notRun) return commit(flow, notRun, 0);
  const startedAt = clock.monotonic() - (pause ? clock.now() - pause.since : 0);
  const elapsed = (): number => Math.round(clock.monotonic() - startedAt);

  // A person may be thinking at the debugger's prompt, so only a script's own time limit applies there.
  const isTimed = !flow.services.debugger;
  using runLimit = clock.deadline(isTimed ? flow.workflow.timeoutMs - spentMs : Infinity, () =>
    timedOut(flow.workflow),
  );
  const signal = AbortSignal.any([flow.lease.signal, runLimit.signal, ...(bounds.exiting ? [bounds.exiting] : [])]);
  const allowedMs = isTimed ? Math.min(limits.longestScriptMs, bounds.longestMs ?? Infinity) : Infinity;
  const context = nodeContextOf(
    flow,
    signal,
    clock.monotonic() + allowedMs,
    clock.now() + (bounds.longestMs ?? Infinity),
  );

  let result: NodeResult | NodePause;
  try {
    const given = await (takeover
      ? resultOfTakeover(flow, context, node, takeover)
      : isPausing
        ? pauseBefore(context, node)
        : runNode(context, node));
    if (!given) return await flow.lease.apply(runAfterPause()).then(() => takeStep(flow, bounds));
    result = given;
    if (result.kind === 'pause') {
      const tabs = await flow.browser.changedTabs();
      await flow.lease.apply(tabs, setPause(withinBudget(flow, result.pause)), isPausing ? grantPause() : undefined);
      // The branches may need the same browser, and a service may take only one connection.
      if (fanOutOf(flow.state) && flow.browser.session) await flow.browser.close();
      return;
    }
    // A script that has failed keeps its key too. Only a step that was cut off before it acted does not.
    await context.once.confirm();
  } catch (error) {
    if (error instanceof BrowserLost) {
      const hasPage = await flow.browser.reattach();
      const cause = hasPage ? 'The connection to the browser broke' : 'The browser died';
      if (mustNotRepeat(flow, node)) return await commitInterruption(flow, node, cause, elapsed());
      if (hasPage && (await recoverFromKill(flow, { message: `${cause}.` }))) return await takeStep(flow, bounds);
      await flow.browser.discard();
      if (await recoverFromLoss(flow, error)) return await takeStep(flow, bounds);
    }
    if (error instanceof SandboxKilled) {
      await flow.browser.live?.recover();
      if (mustNotRepeat(flow, node))
        return await commitInterruption(flow, node, "The script's sandbox was killed", elapsed(), { losesPage: false });
      if (await recoverFromKill(flow, error)) return await takeStep(flow, bounds);
    }
    result = resultOfThrown(flow, node, error);
  }
  const countsTime = isTimed && (!pause || closing);
  await commit(flow, { spentMs: countsTime ? undefined : spentMs, ...result }, elapsed());
  // A stop that has cut a batch's path short ends the whole flow too.
  const stop = flow.state.batch && StopRequested.on(flow.state);
  if (stop) await commitStop(flow, stop);
}

/** In `finally`, time spent waiting counts too, so a wait is cut to the time that is left. */
function withinBudget({ workflow, state }: Flow, pause: Pause): Pause {
  if (!state.closing || !('until' in pause)) return pause;
  return { ...pause, until: Math.min(pause.until, pause.since + workflow.timeoutMs - state.spentMs) };
}

function withTimeoutWithin(node: WorkflowNode, { longestMs = Infinity }: StepBounds): WorkflowNode {
  return 'timeoutMs' in node ? { ...node, timeoutMs: Math.min(node.timeoutMs, longestMs) } : node;
}

function checkBudget({ state, workflow }: Flow): OverBudget | undefined {
  if (state.spentMs >= workflow.timeoutMs) return timedOut(workflow);
  if (state.seq - state.budgetSeq < workflow.maxSteps) return undefined;
  const message = `The flow has taken ${workflow.maxSteps} steps, its maxSteps. End the loop, or raise maxSteps.`;
  return new OverBudget('max_steps', message);
}

function resultOfThrown(flow: Flow, node: WorkflowNode, thrown: unknown): NodeResult {
  const error = stepErrorOf(flow, node, thrown);
  if (thrown instanceof StopRequested) return { kind: 'end', ending: thrown.ending, error };
  if (thrown instanceof OverBudget)
    return { kind: 'end', ending: { status: 'cancelled', reason: thrown.reason, error }, error };
  if (thrown instanceof KeyTaken) return failFlow('internal', error);
  if (thrown instanceof BrowserLost) {
    if (flow.state.batch) return failFlow('browser_lost', error);
    error.message +=
      recoveryNodeOf(flow) === undefined
        ? ' Name a node to start again from in onBrowserLost, or continue with "resume --from NODE".'
        : ` It was lost again after each of ${limits.recoveriesInARow} recoveries in a row. Run "doctor".`;
    return failFlow('browser_lost', error);
  }
  if (thrown instanceof SandboxKilled) {
    error.message += ` That happened ${limits.recoveriesInARow + 1} times in a row. Check whether the machine has run out of memory.`;
    return failNode(node, error, 'interrupted', flow.data);
  }
  if (thrown instanceof Stop || (node.type === 'batch' && flow.state.batch)) throw thrown;
  // These are thrown when the workflow's `browser` settings cannot be filled in.
  const isBadSetting = thrown instanceof InputError || error.name === 'CredentialError';
  return failFlow(isBadSetting ? 'invalid_input' : 'internal', error);
}
