// What a workflow's past runs show of its nodes.
import type { Reading } from '../agent/readings.ts';
import type { Mark } from '../agent/snapshot.ts';
import { inParallel } from '../core/async.ts';
import type { JsonObject } from '../core/json.ts';
import { hasEnded } from '../runs/lifecycle/record.ts';
import type { RunEvent } from '../storage/events.ts';
import type { Storage } from '../storage/ports.ts';
import type { RunItem, Step } from '../storage/run-items.ts';
import { newestRuns, RunStore } from '../storage/run-store.ts';

export interface RecordedAction {
  tool: string;
  ok: boolean;
  /** What the page showed when the model chose this. */
  page: Mark[];
  locator?: string;
  role?: string;
  wasChecked?: boolean;
  url?: string;
  text?: string | null;
  values?: string[];
  paths?: string[];
  key?: string;
  tab?: number;
  accept?: boolean;
  isAField?: boolean;
  sent?: string[];
  downloads?: string[];
  openedTab?: boolean;
}

/** One step in which the model worked on a node. */
export interface Recording {
  run: string;
  why: 'instructions' | 'routing' | 'fallback';
  instructionsHash: string;
  scriptHash: string;
  /** Null if it was too large to keep. */
  data: JsonObject | null;
  sources: Record<string, string | null>;
  actions: RecordedAction[];
  lastPage: Mark[];
  carries: JsonObject | null;
  readings: Record<string, Reading>;
  step: Step;
}

export interface NodeHistory {
  /** Of runs that completed, newest first. */
  recordings: Recording[];
  steps: (Step & { modelMs: number; version: string })[];
}

const runsLookedAt = 2000;

/** By node, from the workflow's newest runs. */
export async function readHistory(
  storage: Storage,
  workflow: string,
  runsRead = 50,
  eventsRead = Infinity,
): Promise<Map<string, NodeHistory>> {
  const runs: RunItem[] = [];
  let lookedAt = 0;
  for await (const run of newestRuns(storage)) {
    if (run.workflow === workflow && hasEnded(run)) runs.push(run);
    if (runs.length === runsRead || ++lookedAt === runsLookedAt) break;
  }
  const history = new Map<string, NodeHistory>();
  for (const visits of await inParallel(runs, (run) => visitsOf(storage, run, eventsRead), 4)) {
    for (const { step, recording } of visits.reverse()) {
      const known = history.get(step.node) ?? { recordings: [], steps: [] };
      known.steps.push(step);
      if (recording) known.recordings.push(recording);
      history.set(step.node, known);
    }
  }
  return history;
}

interface PastVisit {
  step: NodeHistory['steps'][number];
  recording: Recording | undefined;
}

async function visitsOf(storage: Storage, run: RunItem, eventsRead: number): Promise<PastVisit[]> {
  const visits: PastVisit[] = [];
  const byFlow = new Map<unknown, RunEvent[]>();
  for await (const event of new RunStore(storage, run.id).events.after(0)) {
    if (event.seq > eventsRead) break;
    if (event.type === 'step.started') byFlow.set(event.flow, []);
    if (event.type.startsWith('model.')) byFlow.get(event.flow)?.push(event);
    if (event.type !== 'step.completed' && event.type !== 'step.failed') continue;
    const events = byFlow.get(event.flow) ?? [];
    const modelMs = events.reduce((sum, { type, ms }) => sum + (type === 'model.call' ? Number(ms) : 0), 0);
    const step = { ...(event as unknown as Step), modelMs, version: run.version };
    const isGood = run.status === 'completed' && event.type === 'step.completed';
    visits.push({ step, recording: isGood ? recordingOf(run.id, events, step) : undefined });
  }
  return visits;
}

function recordingOf(run: string, events: RunEvent[], step: Step): Recording | undefined {
  const start = events.findLastIndex(({ type, why }) => type === 'model.started' && why !== 'inputs');
  if (start < 0) return undefined;
  const recording = {
    carries: {},
    readings: {},
    ...events[start],
    run,
    step,
    actions: [],
    lastPage: [],
  } as unknown as Recording;
  for (const event of events.slice(start)) {
    if (event.type === 'model.page') recording.lastPage = event.marks as Mark[];
    if (event.type !== 'model.action') continue;
    if (event.tool !== 'take_transition')
      recording.actions.push({ ...(event as unknown as RecordedAction), page: recording.lastPage });
    else if (event.ok) Object.assign(recording, { carries: event.carries, readings: event.readings });
  }
  return recording;
}
