import type { StoredStep } from '../../contract/run.ts';
import type { Ending } from '../../contract/stored-run.ts';
import { jsonBytes, own, type JsonObject } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import type { FlowValues, Pending, Progress } from '../../storage/flow-items.ts';
import { asText } from '../../workflow/expressions/templates.ts';
import { advance } from '../state/agenda.ts';
import { FlowData } from '../state/flow-data.ts';
import type { NodeResult } from '../state/node-result.ts';
import { commitStep } from '../state/transitions.ts';
import { endingChange } from './finally.ts';
import type { Flow } from './flow.ts';
import { actedNodesAfter } from './repeats.ts';

/** Stores a node's result in one conditional write: its data, its transition and the browser's cookies. */
export async function commit(flow: Flow, given: NodeResult, ms: number, { losesPage = false } = {}): Promise<void> {
  const { state, store, lease, workflow, data: before } = flow;
  const position = { workflow, node: state.node, data: before, agenda: await store.values.readList(state.agenda) };
  const { result, to, agenda } = advance(position, given);
  const { data = before } = result;
  const step: StoredStep = {
    node: state.node,
    to: to?.node ?? null,
    via: to?.via ?? null,
    summary: result.summary ?? null,
    ms,
    error: result.error ?? null,
    ...(result.fellBack && { fellBack: true }),
    ...flow.models.takeUsage(),
  };

  const [browser, values, lastStep] = await Promise.all([
    flow.browser.stateToCommit(),
    writeValues(flow, result, agenda),
    store.values.write(step),
    // This commit replaces the last step, which must be in the list of steps by then.
    lease.background.finish(),
  ]);
  // A path that handles a lost browser starts on a blank page, as it does after an interruption.
  const handlesLoss =
    to && given.kind === 'end' && given.ending.status === 'failed' && given.ending.reason === 'browser_lost';
  const ending = result.kind === 'end' ? result.ending : undefined;
  const end = to ? undefined : await endingChange(flow, ending ?? successWith(flow, data), state.seq + 1, data);
  await lease.apply(
    browser,
    losesPage || handlesLoss ? { page: 'blank' } : undefined,
    commitStep(state, {
      ...values,
      lastStep,
      node: to?.node ?? state.node,
      spentMs: result.spentMs ?? state.spentMs + ms,
      retry: result.kind === 'retry' ? { now: store.clock.now(), delayMs: result.delayMs } : undefined,
    }),
    end,
  );
  flow.data = end?.closing ? await readData(flow) : data;

  const type = step.error && !step.fellBack ? 'step.failed' : 'step.completed';
  flow.events.emit({ type, ...step, step: state.seq, variables: newVariables(before, data) });
  const committed = flow.state;
  // The next step may read the prompts and responses, so those cannot be published in the background.
  if (committed.agentWrites) await store.publishStep(committed);
  else lease.background.start(() => store.publishStep(committed));
}

/** Ends a flow between two steps. */
export async function commitEnding(flow: Flow, ending: Ending): Promise<void> {
  const end = await endingChange(flow, ending, flow.state.seq, flow.data);
  await flow.lease.apply(end);
  if (end.closing) flow.data = await readData(flow);
}

/** Entering `finally` adds a variable, so the data is read again. */
function readData({ store, state, data }: Flow): Promise<FlowData> {
  return FlowData.read(store.values, state, data.inputs);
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
  const { data = flow.data, loops, returned, agentWrites = [] } = result;
  const { values, agents } = flow.store;
  const writes = {
    agenda: values.writeList(agenda),
    actedNodes: actedNodesAfter(flow, result).then((nodes) => values.writeList(nodes)),
    agentWrites: agents.prepare(agentWrites).then((entries) => values.writeList(entries)),
    ...(data.outputs !== flow.data.outputs && { outputs: values.write(data.outputs) }),
    ...(data.dictionary !== flow.data.dictionary && { dictionary: values.write(data.dictionary, { inRecords: true }) }),
    ...(loops && { loops: values.writeList(loops) }),
    ...(returned !== undefined && !flow.state.branch && { returned: values.write(returned) }),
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
