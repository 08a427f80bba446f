import { jsonBytes, own, type JsonObject } from '../../core/json.ts';
import { limits } from '../../core/limits.ts';
import { cutText } from '../../core/text.ts';
import type { Ending, FlowItem, Pending, Step } from '../../storage/run-items.ts';
import type { Stored } from '../../storage/values.ts';
import { asText } from '../../workflow/expressions/templates.ts';
import { advance, agendaOf } from '../state/agenda.ts';
import { endingChanges } from './finally.ts';
import { FlowData } from '../state/flow-data.ts';
import type { Flow } from './flow.ts';
import type { Visit } from '../state/node-result.ts';

/** Makes a visit real, in one conditional write: its data, its transition and the browser's cookies. */
export async function commit(flow: Flow, made: Visit, ms: number, alsoSet: Partial<FlowItem> = {}): Promise<void> {
  const { state, store } = flow;
  const { visit, to, agenda } = advance(flow, made, await agendaOf(flow));
  const result = (): Ending => {
    const output = own((visit.data ?? flow.data).variables, 'output');
    return { status: 'completed', outcome: 'success', result: flow.secrets.mask(output ?? null) };
  };
  const step: Step = {
    node: state.node,
    to: to?.node ?? null,
    via: to?.via ?? null,
    summary: visit.summary ?? null,
    ms,
    error: visit.error ?? null,
    ...(visit.fellBack && { fellBack: true }),
    ...flow.model.takeUsage(),
  };

  const { retryInMs } = visit;
  const before = flow.data;
  const data = visit.data ?? flow.data;
  const [ofTheBrowser, ofTheData, lastStep] = await Promise.all([
    flow.browser.changes(),
    dataChanges(flow, visit, agenda),
    store.values.write(step),
    // This commit replaces the last step, which must be in the list of steps by then.
    flow.followUps.finish(),
  ]);
  await update(flow, data, {
    ...ofTheBrowser,
    ...ofTheData,
    // The path that handles the loss starts on a blank page, as after an interruption.
    ...(to && made.ending?.status === 'failed' && made.ending.reason === 'browser_lost' && { page: 'blank' }),
    ...alsoSet,
    seq: state.seq + 1,
    spentMs: visit.spentMs ?? state.spentMs + ms,
    node: to?.node ?? state.node,

    pause: retryInMs ? { since: Date.now(), until: Date.now() + retryInMs } : undefined,
    failures: retryInMs === undefined ? undefined : (state.failures ?? 0) + 1,
    lastStep,
    losses: state.losses?.node === state.node ? undefined : state.losses,
    ...(!to && (await endingChanges(flow, visit.ending ?? result(), state.seq + 1, data))),
  });
  const { node, ...details } = step;
  flow.events.emit(step.error && !step.fellBack ? 'step.failed' : 'step.completed', node, {
    ...details,
    step: state.seq,
    variables: newVariables(before, data),
  });
  const committed = flow.state;
  // The next step may read the prompts and responses.
  if (committed.agentWrites) await store.publishStep(committed);
  else flow.followUps.begin(() => store.publishStep(committed));
}

async function dataChanges(
  flow: Flow,
  { data = flow.data, loops, returned, agentWrites = [] }: Visit,
  agenda: Pending[],
): Promise<Partial<FlowItem>> {
  const { values, agents } = flow.store;
  const unlessEmpty = async <T>(list: T[]): Promise<Stored<T[]> | undefined> =>
    list.length > 0 ? values.write(list) : undefined;
  const writes = {
    agenda: unlessEmpty(agenda),
    agentWrites: agents.prepare(agentWrites).then(unlessEmpty),
    ...(data.outputs !== flow.data.outputs && { outputs: values.write(data.outputs) }),
    ...(data.dictionary !== flow.data.dictionary && { dictionary: values.write(data.dictionary, { inRecords: true }) }),
    ...(loops && { loops: unlessEmpty(loops) }),
    ...(returned !== undefined && !flow.state.branch && { returned: values.write(returned) }),
  };
  const written = await Promise.all(
    Object.entries(writes).map(async ([field, write]) => [field, await write] as const),
  );
  return Object.fromEntries(written);
}

/** Ends a flow between two steps. */
export async function commitEnding(flow: Flow, ending: Ending): Promise<void> {
  await update(flow, flow.data, await endingChanges(flow, ending, flow.state.seq, flow.data));
}

async function update(flow: Flow, data: FlowData, changes: Partial<FlowItem>): Promise<void> {
  await flow.update(changes);
  // Going to `finally` has added a variable.
  flow.data = changes.closing ? await FlowData.read(flow.store.values, flow.state, data.inputs) : data;
}

/** What the step has set. The record has each value whole, so an event makes do with the start of a large one. */
function newVariables(before: FlowData, after: FlowData): JsonObject {
  const old = new Set(before.outputs);
  const set = after.outputs.filter((output) => !old.has(output)).slice(0, 50);
  const room = limits.logLineBytes / Math.max(set.length, 4);
  return Object.fromEntries(
    set.map(({ name, value }) => [cutText(name, 200), jsonBytes(value) > room ? cutText(asText(value), room) : value]),
  );
}
