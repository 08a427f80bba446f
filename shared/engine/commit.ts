import { own } from '../core/json.ts';
import type { Ending, FlowItem, Step } from '../storage/run-items.ts';
import { advance, agendaOf } from './agenda.ts';
import type { Flow } from './flow.ts';
import type { Visit } from './visit.ts';

/** Makes a visit real, in one conditional write: its data, its transition and the browser's cookies. */
export async function commit(flow: Flow, made: Visit, ms: number, alsoSet: Partial<FlowItem> = {}): Promise<void> {
  const { state, store } = flow;
  const { values } = store;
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

  await flow.update({
    ...(await flow.browser.changes()),
    ...(await dataChanges(flow, visit)),
    // The path that handles the loss starts on a blank page, as after an interruption.
    ...(to && made.ending?.status === 'failed' && made.ending.reason === 'browser_lost' && { page: 'blank' }),
    ...alsoSet,
    seq: state.seq + 1,
    spentMs: visit.spentMs ?? state.spentMs + ms,
    node: to?.node ?? state.node,
    agenda: agenda.length > 0 ? await values.write(agenda) : undefined,
    pause: undefined,
    lastStep: await values.write(step),
    ending: to ? undefined : await values.write(visit.ending ?? result()),
    losses: state.losses?.node === state.node ? undefined : state.losses,
  });
  flow.data = visit.data ?? flow.data;
  const { node, ...details } = step;
  flow.events.emit(step.error && !step.fellBack ? 'step.failed' : 'step.completed', node, details);
  await store.publishStep(flow.state);
}

async function dataChanges(
  flow: Flow,
  { data = flow.data, loops, returned, agentWrites = [] }: Visit,
): Promise<Partial<FlowItem>> {
  const { values, agents } = flow.store;
  const set: Partial<FlowItem> = {};
  if (data.outputs !== flow.data.outputs) set.outputs = await values.write(data.outputs);
  if (data.dictionary !== flow.data.dictionary)
    set.dictionary = await values.write(data.dictionary, { inRecords: true });
  if (loops) set.loops = loops.length > 0 ? await values.write(loops) : undefined;
  if (returned !== undefined && !flow.state.branch) set.returned = await values.write(returned);
  set.agentWrites = agentWrites.length > 0 ? await values.write(await agents.prepare(agentWrites)) : undefined;
  return set;
}

/** Ends a flow between two steps. */
export async function commitEnding(flow: Flow, ending: Ending): Promise<void> {
  await flow.update({ ending: await flow.store.values.write(ending) });
}
