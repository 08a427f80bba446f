// Reads what happened at each node from the events of a workflow's past runs.
import type { Marker } from '../agent/snapshot.ts';
import type { ActionEffects, ActionTarget, BrowserAction, Reading } from '../contract/actions.ts';
import type { EventOf, RunEvent } from '../contract/events.ts';
import type { StoredStep } from '../contract/run.ts';
import { hasEnded, type RunItem } from '../contract/stored-run.ts';
import { inParallel } from '../core/async.ts';
import type { JsonObject } from '../core/json.ts';
import { findRuns } from '../runs/lifecycle/list.ts';
import type { Storage } from '../storage/ports.ts';
import { RunStore } from '../storage/run-store.ts';

/** `page` is what the page showed when the model chose the action. */
export type RecordedAction = BrowserAction &
  Partial<ActionTarget> &
  ActionEffects & { ok: boolean; page: Marker[]; chosen?: ChosenData };

/** The variables that a person has chosen for one action: for the text that it types, and for its element's name. */
export interface ChosenData {
  typed: JsonObject;
  name: JsonObject;
  /** The tokens in its text that stand for credentials. */
  tokens?: string | undefined;
}

type Start = Extract<EventOf<'model.started'>, { scriptHash: string }>;

/** One step in which the model or a person worked on a node. */
export interface Recording extends Pick<Start, 'why' | 'instructionsHash' | 'scriptHash' | 'data' | 'sources'> {
  run: string;
  actions: RecordedAction[];
  hasReadFile?: boolean;
  /** These are the pages at every tool call, including calls that only looked or failed early. */
  seenPages: Marker[][];
  lastPage: Marker[];
  carries: JsonObject | null;
  readings: Record<string, Reading>;
  step: StoredStep;
}

export interface NodeHistory {
  /** These come only from runs that completed, newest first. */
  recordings: Recording[];
  steps: (StoredStep & { modelMs: number; version: string })[];
}

const maxRuns = 50;

/** Returns the history of each node, by its key, from the workflow's newest runs. */
export async function readHistory(storage: Storage, workflow: string): Promise<Map<string, NodeHistory>> {
  const runs: RunItem[] = [];
  for await (const run of findRuns(storage, { workflow })) if (hasEnded(run) && runs.push(run) === maxRuns) break;
  const history = new Map<string, NodeHistory>();
  for (const pastSteps of await inParallel(runs, (run) => pastStepsOf(storage, run), 4)) {
    for (const { step, recording } of pastSteps.reverse()) {
      const known = history.get(step.node) ?? { recordings: [], steps: [] };
      known.steps.push(step);
      if (recording) known.recordings.push(recording);
      history.set(step.node, known);
    }
  }
  return history;
}

interface PastStep {
  step: NodeHistory['steps'][number];
  recording: Recording | undefined;
}

async function pastStepsOf(storage: Storage, run: RunItem): Promise<PastStep[]> {
  const pastSteps: PastStep[] = [];
  const byFlow = new Map<unknown, RunEvent[]>();
  for await (const event of new RunStore(storage, run.id).events.after(0)) {
    if (event.type === 'step.started') byFlow.set(event.flow, []);
    if (/^(model|person)\./.test(event.type)) byFlow.get(event.flow)?.push(event);
    if (event.type !== 'step.completed' && event.type !== 'step.failed') continue;
    if (event.wasNotRun) continue;
    const events = byFlow.get(event.flow) ?? [];
    const modelMs = events.reduce((sum, each) => sum + (each.type === 'model.call' ? each.ms : 0), 0);
    const step = { ...event, modelMs, version: run.version };
    const isGood = run.status === 'completed' && event.type === 'step.completed';
    pastSteps.push({ step, recording: isGood ? recordingOf(run.id, events, step) : undefined });
  }
  return pastSteps;
}

function recordingOf(run: string, events: RunEvent[], step: StoredStep): Recording | undefined {
  let recording: Recording | undefined;
  for (const event of events) {
    if (event.type === 'person.started' || (event.type === 'model.started' && event.why !== 'inputs'))
      recording = { ...event, run, step, actions: [], seenPages: [], lastPage: [], carries: {}, readings: {} };
    if (recording && (event.type === 'model.page' || event.type === 'person.page')) recording.lastPage = event.marks;
    if (!recording || (event.type !== 'model.action' && event.type !== 'person.action')) continue;
    if (event.tool !== 'take_transition') recording.seenPages.push(recording.lastPage);
    if (event.tool === 'read_file') recording.hasReadFile = true;
    if ('sent' in event) recording.actions.push({ ...event, page: recording.lastPage });
    if ('carries' in event) Object.assign(recording, { carries: event.carries, readings: event.readings ?? {} });
  }
  return recording;
}
