import type { Json, JsonObject } from '../core/json.ts';
import { FlowData } from '../engine/flow-data.ts';
import type { RunItem, Status, Step, StepError } from '../storage/run-items.ts';
import type { RunStore } from '../storage/run-store.ts';
import { MissingValueError } from '../storage/values.ts';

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

export interface RunRecord extends RunSummary {
  error: StepError | null;
  result: Json;
  response: Json;
  message: string | null;
  variables: JsonObject;
  dictionary: JsonObject;
  modelCalls: number;
  steps: Step[];
  /** What is in `downloads/`. */
  files: { path: string; size: number }[];
}

export function hasEnded({ status }: { status: Status }): boolean {
  return status === 'completed' || status === 'failed' || status === 'cancelled';
}

export function summaryOf(run: RunItem): RunSummary {
  const { id, workflow, version, status, reason = null, outcome = null, createdAt, endedAt = null } = run;
  const ok = hasEnded(run) ? status === 'completed' && outcome !== 'failure' : null;
  return { id, workflow, version, status, ok, reason, outcome, createdAt, endedAt };
}

export async function readRecord(store: RunStore, triesLeft = 10): Promise<RunRecord> {
  try {
    const run = await store.run();
    const flow = await store.flow();
    const { inputs, message } = await store.values.read(run.shown);
    const { variables, dictionary } = await FlowData.read(store.values, flow, inputs);
    const ending = hasEnded(run) && flow.ending ? await store.values.read(flow.ending) : undefined;
    const downloads = [...(await store.folder('downloads').everything())].filter(([, { kind }]) => kind === 'file');
    return {
      ...summaryOf(run),
      error: ending && 'error' in ending ? ending.error : null,
      result: ending && 'result' in ending ? ending.result : null,
      response: null,
      message,
      variables,
      dictionary,
      modelCalls: 0,
      steps: await store.steps(flow),
      files: downloads.map(([path, { size }]) => ({ path: path.slice(1), size })),
    };
  } catch (error) {
    // A commit has replaced a value since the flow's item was read.
    if (error instanceof MissingValueError && triesLeft > 1) return readRecord(store, triesLeft - 1);
    throw error;
  }
}
