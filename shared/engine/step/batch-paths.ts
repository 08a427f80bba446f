// The end of a path that a batch node has started. It is noted for the item, and the flow returns to the node.
import { stripVTControlCharacters } from 'node:util';
import type { StepError } from '../../contract/run.ts';
import { errorAt, type Ending } from '../../contract/stored-run.ts';
import { isObject, own, type Json } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import type { BatchPosition, ItemInHand } from '../../storage/flow-items.ts';
import { asText } from '../../workflow/expressions/templates.ts';
import { nodeOf, type BatchNode } from '../../workflow/model/graph.ts';
import type { Verdict } from '../state/item-ledger.ts';
import { sendingOf } from '../state/key-owners.ts';
import { unknowable, type NodeResult } from '../state/node-result.ts';
import { StopRequested } from '../state/stops.ts';
import { returnToBatch, setBatch, startPath, type StateChange } from '../state/transitions.ts';
import type { Flow } from './flow.ts';

export interface PathEnd {
  /** Undefined if the path has run out of nodes. */
  ending: Ending | undefined;
  /** The error of the last step, and what that step returned. */
  error?: StepError | undefined;
  returned?: Json | undefined;
}

type Outcome = { kind: 'done'; result: Json } | { kind: 'refused' | 'failed'; result: Json; error: StepError };

/** What a step's commit changes about the flow's batch. With `dropsData`, what the step has written is not kept. */
export async function batchChangeOf(
  flow: Flow,
  result: NodeResult,
  endsPath: boolean,
): Promise<{ change: StateChange; dropsData?: boolean } | undefined> {
  const { state } = flow;
  const { batch, seq } = state;
  if (result.kind === 'batch') {
    const { position, start } = result;
    return { change: start ? startPath(state, position, start.path) : returnToBatch(state, position, seq + 1) };
  }
  if (!batch?.path) return batch && { change: setBatch(undefined) };

  const { error, fellBack } = result;
  const isInDoubt = error && !fellBack && result.kind !== 'retry' && error.name !== 'Rejected' && (await hasSent(flow));
  // A person has seen the page, and their word settles any doubt.
  const known = result.byPerson && batch.item ? { ...batch, item: { ...batch.item, doubt: undefined } } : batch;
  const position = isInDoubt ? withDoubt(batch, error) : known;
  if (!endsPath) return position !== batch ? { change: setBatch(position) } : undefined;
  const ending = result.kind === 'end' ? result.ending : undefined;
  const after = await endPath(flow, position, { ending, error, returned: result.returned ?? result.handedOn });
  const keepsData = batch.path.kind === 'setup' && after.setup === 'done';
  return { change: returnToBatch(state, after, seq + 1, keepsData), dropsData: !keepsData };
}

/** Returns the position with which the flow goes back to the batch node. */
export async function endPath(flow: Flow, position: BatchPosition, end: PathEnd): Promise<BatchPosition> {
  const outcome = await outcomeOf(flow, end);
  const { path, item, setup, restarts = 0 } = position;
  const isStopped = outcome.kind === 'failed' && StopRequested.on(flow.state) !== undefined;
  // A crash, or another run that has taken the key, is no fault of the item or of the site.
  const isBlameless =
    outcome.kind === 'failed' && ['BrowserLost', 'Interrupted', 'KeyTaken'].includes(outcome.error.name);
  const isRestart = isStopped || (isBlameless && restarts < limits.recoveriesInARow);
  const after: BatchPosition = {
    ...position,
    path: undefined,
    restarts: restarts + Number(isRestart),
    setup: setup === 'done' && (outcome.kind === 'failed' || item?.doubt) ? 'stale' : setup,
  };
  if (path?.kind === 'flow' && item) return { ...after, item: await endItem(flow, position, item, outcome, isRestart) };
  if (isRestart) return after;
  if (path?.kind === 'check' && item) return { ...after, item: await endCheck(flow, position, item, outcome) };
  return outcome.kind === 'done' ? { ...after, setup: 'done' } : afterFailedSetup(flow, after, outcome);
}

async function hasSent({ state: { batch }, store }: Flow): Promise<boolean> {
  return batch?.path?.kind === 'flow' && (await store.items.state(batch.index)).hasActed === true;
}

/** The position after a step has failed, once the item had been sent. */
function withDoubt(position: BatchPosition, { name, message }: StepError): BatchPosition {
  const { item } = position;
  if (!item || (item.doubt && unknowable.has(item.doubt.name))) return position;
  return { ...position, item: { ...item, doubt: { name, message: cutText(message, limits.itemReasonBytes) } } };
}

async function outcomeOf({ state, store }: Flow, { ending, error, returned }: PathEnd): Promise<Outcome> {
  if (ending && ending.status !== 'completed') {
    // A model that is missing hides why the script failed, which is what an operator needs to know.
    const cause = error ?? ending.error ?? errorAt(state.node, 'Cancelled', 'The run was cancelled.');
    return { kind: 'failed', result: null, error: cause };
  }
  if (ending?.outcome === 'failure') {
    const { result } = ending;
    const given = isObject(result) ? (own(result, 'reason') ?? own(result, 'error') ?? own(result, 'message')) : result;
    const message =
      asText(own(given, 'message') ?? given ?? undefined) || `It ended at "${state.node}" with the outcome failure.`;
    return { kind: 'refused', result, error: error ?? errorAt(state.node, 'Rejected', message) };
  }
  const result = ending?.result ?? returned ?? (state.returned && (await store.values.read(state.returned)));
  return { kind: 'done', result: result ?? null };
}

async function endItem(
  flow: Flow,
  { index }: BatchPosition,
  item: ItemInHand,
  outcome: Outcome,
  isRestart: boolean,
): Promise<ItemInHand> {
  const { doubt, attempts } = item;
  const maxAttempts = item.maxAttempts + Number(isRestart);
  const isLastAttempt = attempts >= maxAttempts;
  const sending = sendingOf(flow.store, flow.state);
  if (sending) await flow.ledger.end({ index, item }, sending, verdictOf(outcome, doubt, isLastAttempt));
  return { ...item, maxAttempts, doubt: undefined };
}

/** A failure output that follows an error is no word from the site, so it must not free the key. */
function verdictOf(outcome: Outcome, doubt: ItemInHand['doubt'], isLastAttempt: boolean): Verdict {
  if (outcome.kind === 'failed') return { kind: 'error', reason: reasonOf(outcome.error), isLastAttempt };
  const isThrown = outcome.kind === 'refused' && outcome.error.file !== null;
  if (doubt && (unknowable.has(doubt.name) || (outcome.kind === 'refused' && !isThrown)))
    return { kind: 'error', reason: reasonOf(doubt), isLastAttempt };
  return outcome.kind === 'done'
    ? outcome
    : { kind: 'rejected', reason: reasonOf(outcome.error), result: outcome.result };
}

async function endCheck(
  { ledger }: Flow,
  { index }: BatchPosition,
  item: ItemInHand,
  outcome: Outcome,
): Promise<ItemInHand> {
  const held = { index, item };
  const { found, ...details } = outcome.kind === 'done' && isObject(outcome.result) ? outcome.result : {};
  if (found === true) await ledger.noteFound(held, Object.keys(details).length > 0 ? details : null);
  else if (found === false) await ledger.noteNotFound(held);
  else {
    const why =
      outcome.kind === 'done' ? 'it returned neither { found: true } nor { found: false }.' : reasonOf(outcome.error);
    await ledger.noteInconclusive(held, why);
  }
  return { ...item, isChecked: true, keyOwner: undefined };
}

/** A `setup` that is refused, or has never worked, stops the batch. More tries could lock the account. */
async function afterFailedSetup(
  { workflow, store, ledger }: Flow,
  position: BatchPosition,
  { kind, error }: Extract<Outcome, { error: StepError }>,
): Promise<BatchPosition> {
  const { index, item } = position;
  const reason = `Setup failed at "${error.node}": ${reasonOf(error)}`;
  if (kind === 'refused' || !item) {
    const setupFailures = (position.setupFailures ?? 0) + 1;
    const { attempts } = nodeOf(workflow, position.node) as BatchNode;
    const isFinal = kind === 'refused' || setupFailures >= attempts;
    return {
      ...position,
      setupFailures,
      stop: isFinal ? await store.values.write({ ...error, message: reason }) : undefined,
    };
  }
  if ((await store.items.state(index)).status === 'unknown') {
    await ledger.noteInconclusive({ index, item }, reason);
    return { ...position, item: { ...item, isChecked: true } };
  }
  const tried = { ...item, attempts: item.attempts + 1, wasTried: true };
  // A script that was only ever tried on a new browser waits in vain for the sign-in form.
  const hint = error.name === 'TimeoutError' ? ' It ran again, so it must expect to be signed in already.' : '';
  await ledger.noteFailedSetup({ index, item: tried }, reason + hint, tried.attempts >= tried.maxAttempts);
  return { ...position, item: tried };
}

/** An item is read in a table, so of Playwright's call log it gets only the first line, which names the element. */
function reasonOf({ name, message }: Pick<StepError, 'name' | 'message'>): string {
  if (name === 'Interrupted') return 'The step was cut off after it had begun to act.';
  const lines = stripVTControlCharacters(message)
    .replace(/\nCall log:\n +- (.*)\n?(?: .*\n?)*/, '\n($1)\n')
    .split('\n');
  return cutText(
    lines
      .map((line) => line.trim())
      .filter(Boolean)
      .join(' '),
    limits.itemReasonBytes,
  );
}
