// After a resume, a fan-out does not repeat the branches that had succeeded.
import { inParallel } from '../../core/async.ts';
import { fanOutOf, type FanOutTries, type FlowItem } from '../../storage/flow-items.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { digest } from '../../storage/table.ts';
import type { Json } from '../../core/json.ts';
import { edgesOf, isFanOut, nodeOf, reachableFrom, type Workflow } from '../../workflow/model/graph.ts';
import { readDictionary } from './flow-data.ts';

export interface EarlierBranch {
  id: string;
  item: FlowItem;
  hasSucceeded: boolean;
}

/** Release 0.1.0 kept a fan-out's id only until its branches had been joined. */
export function lastFanOutOf(flow: FlowItem): FanOutTries | undefined {
  const open = flow.batch ? undefined : fanOutOf(flow);
  return flow.lastFanOut ?? (open && { node: flow.node, ids: [open.id], count: open.count });
}

/** The branches of every try, the newest try first. One that only stands for an earlier branch is left out. */
export async function earlierBranchesOf(store: RunStore, { ids }: FanOutTries): Promise<EarlierBranch[]> {
  const tries = await Promise.all(ids.map((id) => Array.fromAsync(store.flows.scan(`${id}-`))));
  return inParallel(
    tries.flat().filter(({ item }) => !item.branch?.isKept),
    async ({ sort: id, item }) => {
      const ending = item.ending && (await store.values.read(item.ending));
      return { id, item, hasSucceeded: ending?.status === 'completed' && ending.outcome !== 'failure' };
    },
  );
}

/**
 * Whether the flow's next visit to the fan-out is another try of its last one, once the flow starts again at `from`.
 * In a loop or a call it could be a visit with other work, unless the flow starts at the fan-out itself.
 */
export function isTriedAgain(workflow: Workflow, { node: key }: FanOutTries, from: string): boolean {
  const node = workflow.nodes.get(key);
  if (!node || !isFanOut(node)) return false;
  if (from === key) return true;
  const reached = reachableFrom(workflow, [from]);
  const called = [...reached].flatMap((each) =>
    edgesOf(nodeOf(workflow, each)).filter(({ kind }) => kind === 'flow' || kind === 'tool'),
  );
  const repeating = reachableFrom(
    workflow,
    [...edgesOf(node), ...called].map(({ to }) => to),
  );
  return reached.has(key) && !repeating.has(key);
}

/**
 * For each piece of work, an item or the first node of a `parallel` branch, returns the id of the earlier branch that had
 * it. Work is matched by its content, since a list that was read again may have another order.
 */
export async function matchEarlierBranches(
  store: RunStore,
  tries: FanOutTries,
  work: Json[],
): Promise<(string | null)[]> {
  const earlier = (await earlierBranchesOf(store, tries)).sort(
    (a, b) => Number(b.hasSucceeded) - Number(a.hasSucceeded),
  );
  const keyOf = (value: Json): string => digest(JSON.stringify(value));
  const pairs = await inParallel(earlier, async ({ id, item }) => {
    const { item: given, start = null } = item.branch ?? {};
    // The join replaces an item in the dictionary by its branch's dictionary.
    const forms = given ? [await store.values.read(given), await readDictionary(store.values, item, {})] : [start];
    return [...new Set(forms.map(keyOf))].map((key) => ({ key, id }));
  });
  const byKey = Map.groupBy(pairs.flat(), ({ key }) => key);
  const taken = new Set<string>();
  return work.map((piece) => {
    const { id = null } = byKey.get(keyOf(piece))?.find((candidate) => !taken.has(candidate.id)) ?? {};
    if (id) taken.add(id);
    return id;
  });
}
