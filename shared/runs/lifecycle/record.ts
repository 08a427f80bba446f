import { filledStep, type Question, type RunRecord, type RunSummary } from '../../contract/run.ts';
import { hasEnded, type RunItem } from '../../contract/stored-run.ts';
import type { Json } from '../../core/json.ts';
import { FlowData } from '../../engine/state/flow-data.ts';
import { rootChannel } from '../../storage/agent-entries.ts';
import type { FlowItem } from '../../storage/flow-items.ts';
import { itemCountsOf } from '../../storage/items.ts';
import { isOpen } from '../../storage/questions.ts';
import { isOk } from '../../storage/run-index.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { retryIfReplaced } from '../../storage/values.ts';

export function summaryOf(run: RunItem): RunSummary {
  const { id, workflow, version, status, reason = null, outcome = null, createdAt, endedAt = null } = run;
  const [items, { retryOf, retries }] = [itemCountsOf(run), run];
  const ofBatch = { ...(items && { items }), ...(retryOf && { retryOf }), ...(retries && { retries }) };
  return {
    id,
    workflow,
    version,
    status,
    ok: isOk(run),
    reason,
    outcome,
    createdAt,
    endedAt,
    startedBy: run.startedBy ?? null,
    profile: run.profile ?? null,
    ...(run.isRehearsal && { isRehearsal: true }),
    ...ofBatch,
  };
}

export function readRecord(store: RunStore): Promise<RunRecord> {
  return retryIfReplaced(async () => {
    const run = await store.run();
    const flow = await store.flow();
    const { inputs, message } = await store.values.read(run.shown);
    const { variables, dictionary } = await FlowData.read(store.values, flow, inputs);
    const ending = hasEnded(run) && flow.ending ? await store.values.read(flow.ending) : undefined;
    const downloads = [...(await store.folder('downloads').everything())].filter(([, { kind }]) => kind === 'file');
    const questions = run.status === 'waiting' ? await openQuestions(store) : [];
    return {
      ...summaryOf(run),
      error: ending && 'error' in ending ? ending.error : null,
      result: ending && 'result' in ending ? ending.result : null,
      response: await responseOf(store, run, flow),
      message,
      ...(run.browser !== undefined && { browser: run.browser }),
      question: questions[0]?.text ?? null,
      questions,
      variables,
      dictionary,
      modelCalls: run.modelCalls ?? 0,
      tokens: { input: run.inputTokens ?? 0, output: run.outputTokens ?? 0, cached: run.cachedTokens ?? 0 },
      steps: (await store.steps(flow)).map(filledStep),
      files: downloads.map(([path, { size }]) => ({ path: path.slice(1), size })),
    };
  });
}

async function responseOf(store: RunStore, { rootAgent }: RunItem, { returned }: FlowItem): Promise<Json> {
  const [newest] = await store.agents.read({
    kind: 'response',
    channel: rootChannel,
    agentID: rootAgent,
    newestOnly: true,
  });
  return newest?.response ?? (returned ? store.values.read(returned) : null);
}

/** Oldest first. */
export async function openQuestions(store: RunStore): Promise<Question[]> {
  const open = (await store.questions.query())
    .map(({ item }) => item)
    .filter(isOpen)
    .sort((a, b) => a.since - b.since);
  return Promise.all(
    open.map(async ({ id, node, wording, until, needsPage, picture }) => ({
      id,
      node,
      ...(await store.values.read(wording)),
      expiresAt: new Date(until).toISOString(),
      ...(needsPage && { needsPage }),
      ...(picture && { hasPicture: true }),
    })),
  );
}
