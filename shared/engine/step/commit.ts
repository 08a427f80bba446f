import type { StoredStep } from '../../contract/run.ts';
import type { Ending } from '../../contract/stored-run.ts';
import { jsonBytes, own, type JsonObject } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import { figuresOf, isFull, sumOf, tallyId, type NodeFigures, type Tally } from '../../storage/figures.ts';
import type { FlowValues, Pending, Progress } from '../../storage/flow-items.ts';
import { ordinal } from '../../storage/table.ts';
import { asText } from '../../workflow/expressions/templates.ts';
import { isFanOut, nodeOf } from '../../workflow/model/graph.ts';
import { advance, type Advance } from '../state/agenda.ts';
import { stopBranches } from '../state/branches.ts';
import { FlowData } from '../state/flow-data.ts';
import type { NodeResult } from '../state/node-result.ts';
import type { StopRequested } from '../state/stops.ts';
import { commitStep, leaveFanOut, markStoppedPath, returnToBatch, setBatch } from '../state/transitions.ts';
import { batchChangeOf, endPath } from './batch-paths.ts';
import { endingChange } from './finally.ts';
import type { Flow } from './flow.ts';
import { noteRehearsalError } from './rehearsal.ts';
import { actedNodesAfter } from './repeats.ts';

/** Stores a node's result in one conditional write: its data, its transition and the browser's cookies. */
export async function commit(flow: Flow, given: NodeResult, ms: number, { losesPage = false } = {}): Promise<void> {
  const { state, store, lease, workflow, data: before } = flow;
  const { batch } = state;
  const isLoss = given.kind === 'end' && given.ending.status === 'failed' && given.ending.reason === 'browser_lost';
  // A batch handles a lost browser itself, so no call on its path may.
  const waiting = isLoss && batch?.path ? [] : await store.values.readList(state.agenda);
  // A call or a tool does not return from a path that a rehearsal has stopped.
  const pending = given.wasNotRun ? waiting.filter((entry) => 'node' in entry) : waiting;
  const from = { workflow, node: state.node, data: before, agenda: pending, hasActed: mayHaveActed(flow) };
  const { result, agenda, to: onPath } = advance(from, given);
  const to: Advance['to'] = onPath ?? (batch?.path && { node: batch.node, via: 'return' });
  const { data = before } = result;
  const item = flow.itemIndex;
  const step: StoredStep = {
    node: state.node,
    to: to?.node ?? null,
    via: to?.via ?? null,
    summary: result.summary ?? null,
    ms,
    error: result.error ?? null,
    ...(result.fellBack && { fellBack: true }),
    ...(result.byPerson && { byPerson: true }),
    ...(result.wasNotRun && { wasNotRun: true }),
    ...(item !== undefined && { item }),
    ...(result.failedBranches && { failedBranches: result.failedBranches }),
    ...flow.models.takeUsage(),
  };
  await noteRehearsalError(flow, result);
  const inBatch = await batchChangeOf(flow, result, onPath === undefined);
  const dropsData = inBatch?.dropsData === true;

  const [browser, values, lastStep] = await Promise.all([
    flow.browser.stateToCommit(),
    writeValues(
      flow,
      dropsData ? { kind: 'follow', paths: [], via: 'return', agentWrites: result.agentWrites } : result,
      agenda,
    ),
    store.values.write(step),
    // This commit replaces the last step, which must be in the list of steps by then.
    lease.background.finish(),
  ]);
  // A path that handles a lost browser starts on a blank page, as it does after an interruption.
  const isBlank = losesPage || (to && isLoss) || (batch && !batch.path && flow.browser.hasLostPage);
  const lastStepOf = listOf(flow, result, item);
  const ending = result.kind === 'end' ? result.ending : undefined;
  const end = to ? undefined : await endingChange(flow, ending ?? successWith(flow, data), state.seq + 1, data);
  await lease.apply(
    browser,
    isBlank ? { page: 'blank' } : undefined,
    commitStep(state, {
      ...values,
      lastStep,
      lastStepOf,
      tally: tallyWith(flow, lastStepOf === 'batch' ? [] : figuresOf(step)),
      node: to?.node ?? state.node,
      spentMs: result.spentMs ?? state.spentMs + ms,
      retry: result.kind === 'retry' ? { now: store.clock.now(), delayMs: result.delayMs } : undefined,
    }),
    inBatch?.change,
    to && leaveFanOut(state),
    result.wasNotRun && !batch?.path ? markStoppedPath() : undefined,
    end,
  );
  flow.data = end?.closing || dropsData ? await readData(flow) : data;

  const type = step.error && !step.fellBack ? 'step.failed' : 'step.completed';
  if (lastStepOf !== 'batch') {
    // The last step of a batch node was not known to be one when it began.
    if (batch && !batch.path)
      flow.events.emit({
        type: 'step.started',
        node: step.node,
        name: nodeOf(workflow, step.node).name,
        step: state.seq,
      });
    const variables = result.kind === 'batch' ? {} : newVariables(before, data);
    // The flow has moved on, so its item may no longer be the step's.
    flow.events.emit({ type, ...step, item, step: state.seq, variables });
  }
  const committed = flow.state;
  // The next step may read the prompts and responses, so those cannot be published in the background.
  if (committed.agentWrites) await store.publishStep(committed);
  else lease.background.start(() => store.publishStep(committed));
  await flow.evidence.afterStep(step, state.seq);
}

/** Ends a flow between two steps. On a batch's path, it ends only that path. */
export async function commitEnding(flow: Flow, ending: Ending): Promise<void> {
  const { state } = flow;
  if (state.batch?.path)
    return commit(flow, { kind: 'end', ending, error: 'error' in ending ? (ending.error ?? undefined) : undefined }, 0);
  const end = await endingChange(flow, ending, state.seq, flow.data);
  await flow.lease.apply(setBatch(undefined), end);
  if (end.closing) flow.data = await readData(flow);
}

/** Ends a flow that has been asked to stop, from whatever depth. */
export async function commitStop(flow: Flow, { ending }: StopRequested): Promise<void> {
  const { services, store, state, lease } = flow;
  if (state.batch?.path) {
    await stopBranches(services, store, state);
    await lease.apply(returnToBatch(state, await endPath(flow, state.batch, { ending }), state.seq));
    flow.data = await readData(flow);
  }
  await commitEnding(flow, ending);
}

/** A fan-out or a batch answers for what its paths have done. */
function mayHaveActed({ workflow, state, hasActed }: Flow): boolean {
  const node = nodeOf(workflow, state.node);
  return 'idempotent' in node ? hasActed && !node.idempotent : isFanOut(node) || node.type === 'batch';
}

/** Where the step is listed, if that is not the run's own list of steps. */
function listOf(
  { state: { batch, seq }, store }: Flow,
  { kind }: NodeResult,
  item: number | undefined,
): Progress['lastStepOf'] {
  if (item !== undefined) return { item, order: `${ordinal(store.clock.now())}#${store.flowId}#${ordinal(seq)}` };
  return batch && !batch.path && (kind === 'batch' || batch.isLane) ? 'batch' : undefined;
}

/** A full tally has been published by now, with the step that filled it. */
function tallyWith({ state: { tally, seq }, store }: Flow, figures: NodeFigures[]): Tally {
  if (!tally || isFull(tally)) return { id: tallyId(store.flowId, seq), nodes: figures };
  return { id: tally.id, nodes: sumOf([...tally.nodes, ...figures]) };
}

/** Reads the data that a change has put in place. */
function readData({ store, state, data }: Flow): Promise<FlowData> {
  return FlowData.read(store.values, state, data.inputs, data);
}

/** The ending of a flow whose paths have all ended without an `output` node. */
function successWith({ secrets }: Flow, { variables }: FlowData): Ending {
  return { status: 'completed', outcome: 'success', result: secrets.mask(own(variables, 'output') ?? null) };
}

/** Stores the values that have changed, side by side. */
async function writeValues(
  flow: Flow,
  result: NodeResult,
  agenda: Pending[],
): Promise<FlowValues & Pick<Progress, 'agenda' | 'loops' | 'actedNodes'>> {
  const { data = flow.data, loops, agentWrites = [] } = result;
  const { batch, branch } = flow.state;
  const returned = batch?.path ? (result.returned ?? result.handedOn) : branch ? undefined : result.returned;
  const { values, agents } = flow.store;
  const writes = {
    agenda: values.writeList(agenda),
    actedNodes: actedNodesAfter(flow, result).then((nodes) => values.writeList(nodes)),
    agentWrites: agents.prepare(agentWrites).then((entries) => values.writeList(entries)),
    ...(data.outputs !== flow.data.outputs && { outputs: data.writeOutputs(values, flow.state) }),
    ...(data.dictionary !== flow.data.dictionary && { dictionary: data.writeDictionary(values, flow.state) }),
    ...(loops && { loops: values.writeList(loops) }),
    ...(returned !== undefined && { returned: values.write(returned) }),
  };
  const written = Object.entries(writes).map(async ([field, write]) => [field, await write] as const);
  return Object.fromEntries(await Promise.all(written));
}

/** The variables that the step has set. Large values are cut, since the record has them whole. */
function newVariables(before: FlowData, after: FlowData): JsonObject {
  const old = new Set(before.outputs);
  const set = after.outputs.filter((output) => !old.has(output)).slice(0, 50);
  const room = limits.logLineBytes / Math.max(set.length, 4);
  return Object.fromEntries(
    set.map(({ name, value }) => [cutText(name, 200), jsonBytes(value) > room ? cutText(asText(value), room) : value]),
  );
}
