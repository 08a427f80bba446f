// Watching a run's pages from another process.
import type { LiveFlow, LiveScreen } from '../../contract/live.ts';
import { NotFoundError } from '../../core/errors.ts';
import { branchesOf } from '../../engine/state/branches.ts';
import { isHeld } from '../../engine/state/lease.ts';
import type { Stores } from '../../engine/state/services.ts';
import { fanOutOf, type FlowItem } from '../../storage/flow-items.ts';
import { isHeldByPerson } from '../../storage/questions.ts';
import type { RunStore } from '../../storage/run-store.ts';

/** A flow goes on publishing for this long after the last request for its screen. */
const watchMs = 15_000;

/** The flows that a process is running now. One that only waits for its branches is left out. */
export async function liveFlows(stores: Stores, store: RunStore, given?: FlowItem): Promise<LiveFlow[]> {
  const flow = given ?? (await store.flow());
  const { branch, batch, node, ending, pauseRequested = false } = flow;
  const fanOut = fanOutOf(flow);
  if (ending) return [];
  if (fanOut) {
    const branches = await branchesOf(store, fanOut, fanOut.settled);
    return (await Promise.all(branches.map(({ sort, item }) => liveFlows(stores, store.ofFlow(sort), item)))).flat();
  }
  if (!isHeld(flow, stores)) return [];
  const kind = batch?.isLane ? 'lane' : branch ? 'branch' : 'root';
  return [
    {
      flow: store.flowId,
      kind,
      index: branch?.index ?? null,
      name: branch?.name,
      node,
      line: batch?.item?.line ?? null,
      item: batch?.item ? batch.index : (branch?.sending?.index ?? null),
      isPausing: pauseRequested,
    },
  ];
}

/** Asks the flow to publish its screen for a while. */
export async function watch(store: RunStore): Promise<FlowItem> {
  const [flow, now] = [await store.findFlow(), store.clock.now()];
  if (!flow) throw new NotFoundError(`The run ${store.id} has no flow "${store.flowId}". It may have ended.`);
  if (!flow.ending && (flow.watchedUntil ?? 0) < now + (watchMs * 2) / 3)
    await store.updateFlow({ set: { watchedUntil: now + watchMs } });
  return flow;
}

/** A screen that a dead process has left is not shown as live. */
export async function readScreen(stores: Stores, store: RunStore, flow: FlowItem): Promise<LiveScreen> {
  const [screen, question] = await Promise.all([
    store.live.screens.get(store.flowId),
    store.questions.get(store.flowId),
  ]);
  return {
    screen: screen && isHeld(flow, stores) ? screen : null,
    isHeld: question !== undefined && isHeldByPerson(question, store.clock.now()),
  };
}
