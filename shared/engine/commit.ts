import { own } from '../core/json.ts';
import type { Ending, FlowItem, Step } from '../storage/run-items.ts';
import type { Flow } from './flow.ts';
import type { Visit } from './visit.ts';

/** Makes a visit real, in one conditional write: its data, its transition and the browser's cookies. */
export async function commit(flow: Flow, visit: Visit, ms: number, alsoSet: Partial<FlowItem> = {}): Promise<void> {
  const { state, store } = flow;
  const { values } = store;
  const data = visit.data ?? flow.data;

  const waiting = state.queued ? await values.read(state.queued) : [];
  const [to, ...queued] = visit.ending ? [] : [...(visit.next?.paths ?? []), ...waiting];
  const ending: Ending | undefined =
    to === undefined
      ? (visit.ending ?? {
          status: 'completed',
          outcome: 'success',
          result: flow.secrets.mask(own(data.variables, 'output') ?? null),
        })
      : undefined;
  const step: Step = {
    node: state.node,
    to: to ?? null,
    // Only an error edge can leave a path waiting.
    via: to === undefined ? null : (visit.next?.via ?? 'error'),
    summary: visit.summary ?? null,
    ms,
    error: visit.error ?? null,
  };

  const set: Partial<FlowItem> = {
    ...(await flow.browser.changes()),
    ...alsoSet,
    seq: state.seq + 1,
    spentMs: state.spentMs + ms,
    node: to ?? state.node,
    queued: queued.length > 0 ? await values.write(queued) : undefined,
    lastStep: await values.write(step),
    ending: ending && (await values.write(ending)),
    losses: state.losses?.node === state.node ? undefined : state.losses,
  };
  if (data.outputs !== flow.data.outputs) set.outputs = await values.write(data.outputs);
  if (data.dictionary !== flow.data.dictionary) set.dictionary = await values.write(data.dictionary);

  await flow.update(set);
  flow.data = data;
  const { node, ...details } = step;
  flow.events.emit(step.error ? 'step.failed' : 'step.completed', node, details);
  await store.publishStep(flow.state);
}

/** Ends a flow between two steps. */
export async function commitEnding(flow: Flow, ending: Ending): Promise<void> {
  await flow.update({ ending: await flow.store.values.write(ending) });
}
