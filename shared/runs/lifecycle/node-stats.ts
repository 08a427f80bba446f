// Each node's figures over a workflow's newest runs.
import type { NodeStats } from '../../contract/api.ts';
import { hasEnded, type RunItem } from '../../contract/stored-run.ts';
import { inParallel } from '../../core/async.ts';
import { branchesOf, talliesOfPass } from '../../engine/state/branches.ts';
import type { Scope } from '../../storage/api-keys.ts';
import { figuresOf, sumOf, tallyId, type NodeFigures } from '../../storage/figures.ts';
import { fanOutOf, rootFlow } from '../../storage/flow-items.ts';
import type { Storage } from '../../storage/ports.ts';
import { RunStore } from '../../storage/run-store.ts';
import { findRuns } from './list.ts';

export const runsInStats = 20;

/** Counts the newest runs that have ended, and up to as many newer ones that are under way. */
export async function nodeStatsOf(storage: Storage, workflow: string, scope: Scope): Promise<NodeStats[]> {
  const [ended, open]: [RunItem[], RunItem[]] = [[], []];
  for await (const run of findRuns(storage, { workflow }, scope)) {
    if (run.status !== 'queued') (hasEnded(run) ? ended : open).push(run);
    if (ended.length === runsInStats) break;
  }
  const runs = [...open.slice(0, runsInStats), ...ended];
  const figures = await inParallel(runs, (run) => figuresOfRun(new RunStore(storage, run.id), run), 8);
  return sumOf(figures.flat()).map(({ node, times, failures = 0, fallbacks = 0, modelCalls = 0 }) => {
    const steps = times.reduce((sum, [count]) => sum + count, 0);
    let passed = 0;
    const [count, ms] = times.find(([inGroup]) => (passed += inGroup) > steps / 2) ?? [1, 0];
    return { node, steps, medianMs: Math.round(ms / count), failures, fallbacks, modelCalls };
  });
}

/** A run that has ended is added up only once. */
async function figuresOfRun(store: RunStore, { endedAt }: RunItem): Promise<NodeFigures[]> {
  const saved = endedAt && (await store.figures.total(endedAt));
  if (saved) return saved;
  const figures = sumOf((await keptFigures(store)) ?? (await figuresFromEvents(store)));
  if (endedAt) await store.figures.saveTotal(endedAt, figures);
  // The run may have been deleted meanwhile, and nothing of it may stay.
  if (endedAt && !(await store.findRun({ evenIfExpired: true }))) await store.figures.clear();
  return figures;
}

/** Undefined if the run's first step has no tally. Release 0.1.0 kept none. */
async function keptFigures(store: RunStore): Promise<NodeFigures[] | undefined> {
  const root = await store.findFlow();
  if (!root) return [];
  const fanOut = fanOutOf(root);
  const ofBranches = fanOut ? talliesOfPass(fanOut, await branchesOf(store, fanOut, fanOut.settled)) : [];
  const all = [...(root.tally ? [root.tally] : []), ...ofBranches, ...(await store.figures.published())];
  const byId = new Map(all.map(({ id, nodes }) => [id, nodes]));
  const isWhole = byId.has(tallyId(rootFlow, 0)) || (root.seq === 0 && !root.ending);
  return isWhole ? [...byId.values()].flat() : undefined;
}

async function figuresFromEvents(store: RunStore): Promise<NodeFigures[]> {
  const figures: NodeFigures[] = [];
  for await (const event of store.events.after(0))
    if (event.type === 'step.completed' || event.type === 'step.failed') figures.push(...figuresOf(event));
  return figures;
}
