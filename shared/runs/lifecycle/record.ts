import type { TokenCounts } from '../../agent/model.ts';
import type { Json, JsonObject } from '../../core/json.ts';
import { FlowData } from '../../engine/state/flow-data.ts';
import { rootChannel } from '../../storage/agents.ts';
import { isOpen, type Wording } from '../../storage/questions.ts';
import {
  noUsage,
  type FlowItem,
  type RunItem,
  type Status,
  type Step,
  type StepError,
} from '../../storage/run-items.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { againIfReplaced } from '../../storage/values.ts';

export interface RunSummary {
  id: string;
  workflow: string;
  version: string;
  status: Status;
  ok: boolean | null;
  reason: NonNullable<RunItem['reason']> | null;
  outcome: string | null;
  createdAt: string;
  endedAt: string | null;
}

export interface Question extends Wording {
  id: string;
  node: string;
  expiresAt: string;
}

export interface RunRecord extends RunSummary {
  error: StepError | null;
  result: Json;
  response: Json;
  message: string | null;
  /** The text of the first of `questions`, which are those that wait for an answer. */
  question: string | null;
  questions: Question[];
  variables: JsonObject;
  dictionary: JsonObject;
  modelCalls: number;
  tokens: TokenCounts;
  steps: Required<Step>[];
  /** What is in `downloads/`. */
  files: { path: string; size: number }[];
}

export function hasEnded({ status }: { status: Status }): boolean {
  return status === 'completed' || status === 'failed' || status === 'cancelled';
}

/** It can go no further without someone's doing. */
export function isAtRest(run: { status: Status }): boolean {
  return hasEnded(run) || run.status === 'waiting';
}

export function summaryOf(run: RunItem): RunSummary {
  const { id, workflow, version, status, reason = null, outcome = null, createdAt, endedAt = null } = run;
  const ok = hasEnded(run) ? status === 'completed' && outcome !== 'failure' : null;
  return { id, workflow, version, status, ok, reason, outcome, createdAt, endedAt };
}

export function readRecord(store: RunStore): Promise<RunRecord> {
  return againIfReplaced(async () => {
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
      question: questions[0]?.text ?? null,
      questions,
      variables,
      dictionary,
      modelCalls: run.modelCalls ?? 0,
      tokens: { input: run.inputTokens ?? 0, output: run.outputTokens ?? 0, cached: run.cachedTokens ?? 0 },
      steps: (await store.steps(flow)).map(
        ({ fellBack = false, modelCalls = 0, tokens = noUsage.tokens, ...step }) => ({
          ...step,
          fellBack,
          modelCalls,
          tokens,
        }),
      ),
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
    open.map(async ({ id, node, wording, until }) => ({
      id,
      node,
      ...(await store.values.read(wording)),
      expiresAt: new Date(until).toISOString(),
    })),
  );
}
