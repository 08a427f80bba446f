// The flows of a fan-out. A driver starts them a pass at a time, and settles each pass when it is over.
import { backOff, inParallel } from '../../core/async.ts';
import { isObject, type Json, type JsonObject } from '../../core/json.ts';
import { fanOutOf } from '../../storage/flow-items.ts';
import type { FanOut, FlowItem } from '../../storage/run-items.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { isNew } from '../../storage/table.ts';
import { borrow } from '../../storage/values.ts';
import { branchStartsOf, nodeOf, type FanOutNode } from '../../workflow/model/graph.ts';
import { profileFor } from './branch-profile.ts';
import type { Flow } from './flow.ts';
import { isHeld } from '../state/lease.ts';
import type { Stores } from '../state/services.ts';

/** A Map state's input, and its share of a history, stay small with this many. */
const passSize = 500;

function branchId({ id }: FanOut, index: number): string {
  return `${id}-${String(index).padStart(5, '0')}`;
}

export function dictionaryFor(item: Json): JsonObject {
  return isObject(item) ? item : { item };
}

/** Those that have been stored, in order, from the index `from` on. */
export function branchesOf(store: RunStore, fanOut: FanOut, from = 0): Promise<{ sort: string; item: FlowItem }[]> {
  return Array.fromAsync(store.flows.scan(`${fanOut.id}-`, { from: branchId(fanOut, from) }));
}

/** Stores the branches of the next pass, and gives the ids of those that have yet to end. It can be repeated. */
export async function openPass(flow: Flow, fanOut: FanOut): Promise<string[]> {
  const {
    store,
    state: { execution },
  } = flow;
  const known = new Map((await branchesOf(store, fanOut, fanOut.settled)).map(({ sort, item }) => [sort, item]));
  const items = fanOut.items && (await store.values.read(fanOut.items));
  const indexes = Array.from({ length: endOfPass(fanOut) - fanOut.settled }, (_, offset) => fanOut.settled + offset);
  const open = await inParallel(indexes, async (index) => {
    const id = branchId(fanOut, index);
    const branch = known.get(id) ?? (await newBranch(flow, fanOut, index, items?.[index]));
    if (!known.has(id)) await store.flows.put(id, branch, [isNew]);
    else if (branch.execution !== execution) await store.ofFlow(id).updateFlow({ set: { execution } });
    return branch.ending ? [] : [id];
  });
  return open.flat();
}

/** A branch of the pass that has not ended by now never will. */
export async function settlePass(flow: Flow, fanOut: FanOut): Promise<void> {
  const fault = "The branch's execution ended before the branch did. See the state machine's history.";
  await stopBranches(flow.services, flow.store, flow.state, { fault });
  await flow.update({ pause: { ...fanOut, settled: endOfPass(fanOut) } });
}

export function isOfThisPass(fanOut: FanOut, id: string): boolean {
  return id >= branchId(fanOut, fanOut.settled) && id < branchId(fanOut, endOfPass(fanOut));
}

/** Marks the open branches of `parent`, and theirs, and returns when none can act any more. */
export async function stopBranches(
  stores: Stores,
  store: RunStore,
  parent: FlowItem,
  mark: Partial<FlowItem> = { cancelRequested: true },
): Promise<void> {
  const fanOut = fanOutOf(parent);
  const branches = fanOut ? await branchesOf(store, fanOut, fanOut.settled) : [];
  const unfinished = branches.filter(({ item }) => !item.ending || item.pause).map(({ sort }) => store.ofFlow(sort));
  // Only a branch that is held is acting, so those come first.
  const held = new Set(branches.filter(({ item }) => item.holder).map(({ sort }) => sort));
  unfinished.sort((a, b) => Number(held.has(b.flowId)) - Number(held.has(a.flowId)));
  const marked = await inParallel(unfinished, (branch) => branch.updateFlow({ set: mark }));
  await inParallel(unfinished, async (branch, index) => {
    let item = marked[index];
    if (item) await stopBranches(stores, branch, item, mark);
    if (!item?.holder) return;
    for (let tries = 0; item && isHeld(item, stores.processes); item = await branch.findFlow()) await backOff(tries++);
    // Its holder may have begun a pass before it saw the mark.
    if (item) await stopBranches(stores, branch, item, mark);
  });
}

/** Branches that take turns share the run's `timeout`, and those that run side by side do not add up. */
export async function startClock(flow: Flow): Promise<void> {
  const { branch, seq, pause, spentMs } = flow.state;
  const before = branch?.follows && seq === 0 && !pause ? await flow.store.flows.get(branch.follows) : undefined;
  if (before && before.spentMs > spentMs) await flow.update({ spentMs: before.spentMs });
}

function endOfPass({ settled, count }: FanOut): number {
  return Math.min(settled + passSize, count);
}

async function newBranch(parent: Flow, fanOut: FanOut, index: number, item: Json | undefined): Promise<FlowItem> {
  const { store, state, workflow } = parent;
  const { values } = store;
  const node = nodeOf(workflow, state.node) as FanOutNode;
  const starts = branchStartsOf(node);
  const { profile, refusal } =
    node.type === 'each' && node.profile !== undefined
      ? await profileFor(parent, node, node.profile, item ?? null)
      : {};
  return {
    ending: refusal && (await values.write(refusal)),
    branch: {
      profile: profile ?? state.branch?.profile,
      hasOwnProfile: profile !== undefined,
      parent: store.flowId,
      node: state.node,
      index,
      depth: (state.branch?.depth ?? 0) + 1,
      item: item === undefined ? undefined : await values.write(item),
      follows: index >= fanOut.concurrency ? branchId(fanOut, index - fanOut.concurrency) : undefined,
    },
    seq: 0,
    budgetSeq: 0,
    spentMs: state.spentMs,
    node: starts[index % starts.length] ?? '',
    outputs: borrow(state.outputs),
    dictionary: await values.write(item === undefined ? {} : dictionaryFor(item), { inRecords: true }),
    page: fanOut.page,
    cookies: borrow(fanOut.cookies),
    checkpoint: borrow(fanOut.checkpoint),
    execution: state.execution,
  };
}
