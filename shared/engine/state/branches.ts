// The stored branches of a fan-out.
import { backOff, inParallel } from '../../core/async.ts';
import { isObject, type Json, type JsonObject } from '../../core/json.ts';
import { isFull, sumOf, type Tally } from '../../storage/figures.ts';
import { fanOutOf, type FanOut, type FlowItem, type StopRequest } from '../../storage/flow-items.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { isHeld } from './lease.ts';
import type { Stores } from './services.ts';

export function branchId({ id }: FanOut, index: number): string {
  return `${id}-${String(index).padStart(5, '0')}`;
}

export function dictionaryFor(item: Json): JsonObject {
  return isObject(item) ? item : { item };
}

/** The branches that have been stored, in order, from the index `from` on. `sort` is a branch's id. */
export function branchesOf(store: RunStore, fanOut: FanOut, from = 0): Promise<{ sort: string; item: FlowItem }[]> {
  return Array.fromAsync(store.flows.scan(`${fanOut.id}-`, { from: branchId(fanOut, from) }));
}

/** The figures of the branches in the fan-out's current pass. One tally for them all keeps a large run cheap to read. */
export function talliesOfPass({ id, settled }: FanOut, branches: { item: FlowItem }[]): Tally[] {
  const tallies = branches.flatMap(({ item }) => item.tally ?? []);
  const rest = sumOf(tallies.flatMap((tally) => (isFull(tally) ? [] : tally.nodes)));
  return [...tallies.filter(isFull), { id: `${id}#${settled}`, nodes: rest }];
}

/**
 * Asks the open branches of `parent`, and their branches, to stop. Returns when none of them can act any more, and
 * their figures are stored.
 */
export async function stopBranches(
  stores: Stores,
  store: RunStore,
  parent: FlowItem,
  request: StopRequest = { cancelRequested: true },
): Promise<void> {
  const fanOut = fanOutOf(parent);
  if (!fanOut) return;
  const branches = await branchesOf(store, fanOut, fanOut.settled);
  const unfinished = branches.filter(({ item }) => !item.ending || item.pause).map(({ sort }) => store.ofFlow(sort));
  // Only a branch that a process holds can be acting, so those are asked first.
  const held = new Set(branches.filter(({ item }) => item.holder).map(({ sort }) => sort));
  unfinished.sort((a, b) => Number(held.has(b.flowId)) - Number(held.has(a.flowId)));
  const asked = await inParallel(unfinished, (branch) => branch.updateFlow({ set: request }));
  await inParallel(unfinished, async (branch, index) => {
    let item = asked[index];
    if (item) await stopBranches(stores, branch, item, request);
    if (!item?.holder) return;
    for (let tries = 0; item && isHeld(item, stores); item = await branch.findFlow()) await backOff(tries++);
    // Its holder may have started more branches before it saw the request.
    if (item) await stopBranches(stores, branch, item, request);
  });
  const stopped = unfinished.length > 0 ? await branchesOf(store, fanOut, fanOut.settled) : branches;
  await inParallel(talliesOfPass(fanOut, stopped), (tally) => store.figures.publish(tally));
}
