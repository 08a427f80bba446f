// After a resume, a fan-out does not repeat the branches that had succeeded.
import { inParallel } from '../../core/async.ts';
import type { Json } from '../../core/json.ts';
import { fanOutOf, type FanOutTries, type FlowItem } from '../../storage/flow-items.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { digest } from '../../storage/table.ts';
import { edgesOf, isFanOut, reachableFrom, type Workflow } from '../../workflow/model/graph.ts';
import { readDictionary } from './flow-data.ts';

interface EarlierBranch {
  id: string;
  item: FlowItem;
  hasSucceeded: boolean;
}

export async function hasSucceeded({ values }: RunStore, branch: FlowItem): Promise<boolean> {
  const ending = branch.ending && (await values.read(branch.ending));
  return ending?.status === 'completed' && ending.outcome !== 'failure';
}

/** Release 0.1.0 kept a fan-out's id only until its branches had been joined. */
function lastFanOutOf(flow: FlowItem): FanOutTries | undefined {
  const open = flow.batch ? undefined : fanOutOf(flow);
  return flow.lastFanOut ?? (open && { node: flow.node, ids: [open.id], count: open.count });
}

/** The branches of every try, the newest try first. One that only stands for an earlier branch is left out. */
async function earlierBranchesOf(store: RunStore, { ids }: FanOutTries): Promise<EarlierBranch[]> {
  const tries = await Promise.all(ids.map((id) => Array.fromAsync(store.flows.scan(`${id}-`))));
  return inParallel(
    tries.flat().filter(({ item }) => !item.branch?.isKept),
    async ({ sort: id, item }) => ({ id, item, hasSucceeded: await hasSucceeded(store, item) }),
  );
}

/**
 * The fan-out whose branches the flow keeps if it starts again at `from`. In a loop or a call, the next visit could be
 * one with other work, unless the flow has stopped at the fan-out and starts there.
 */
export function fanOutToResume(workflow: Workflow, flow: FlowItem, from: string): FanOutTries | undefined {
  return [flow.resumedFanOut, lastFanOutOf(flow)].find((tries) => {
    const node = tries && workflow.nodes.get(tries.node);
    if (!node || !isFanOut(node)) return false;
    if (from === node.key && !tries.isLeft) return true;
    const calls = [...workflow.nodes.values()]
      .flatMap(edgesOf)
      .filter(({ kind }) => kind === 'flow' || kind === 'tool');
    const repeating = reachableFrom(
      workflow,
      [...edgesOf(node), ...calls].map(({ to }) => to),
    );
    return reachableFrom(workflow, [from]).has(node.key) && !repeating.has(node.key);
  });
}

/** How many branches a resume keeps. Someone who goes back to a fan-out that had ended well means to repeat it. */
export async function keptBranchCount(store: RunStore, tries: FanOutTries): Promise<number> {
  const succeeded = (await earlierBranchesOf(store, tries)).filter((branch) => branch.hasSucceeded).length;
  return tries.isLeft && succeeded >= tries.count ? 0 : succeeded;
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
    const { item: given, index = 0, start = work[index] ?? null } = item.branch ?? {};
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
