// A runtime starts the branches of a fan-out in passes of a bounded size, and settles each pass when it is over.
import type { Ending } from '../../contract/stored-run.ts';
import { inParallel } from '../../core/async.ts';
import { InputError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import { cutText } from '../../core/text.ts';
import type { FanOut, FlowItem } from '../../storage/flow-items.ts';
import { isNew } from '../../storage/table.ts';
import { borrow } from '../../storage/values.ts';
import { expandName } from '../../workflow/expressions/templates.ts';
import { branchStartsOf, nodeOf, type BatchNode, type FanOutNode } from '../../workflow/model/graph.ts';
import { profileName } from '../../workflow/parse/format.ts';
import { nameOfItem } from '../nodes/branch-names.ts';
import { branchesOf, branchId, dictionaryFor, stopBranches } from '../state/branches.ts';
import { fanOutToResume, hasSucceeded } from '../state/earlier-branches.ts';
import { FlowData } from '../state/flow-data.ts';
import { sendingOf } from '../state/key-owners.ts';
import { stepErrorOf } from '../state/node-result.ts';
import { inheritSpentTime, leaveFanOut, newFlowAt, setPause } from '../state/transitions.ts';
import type { Flow } from './flow.ts';

/** With this many, a Map state's input and its share of an execution's history stay small. */
const passSize = 500;

/** Stores the branches of the next pass, and returns the ids of those that have not ended. It is safe to repeat. */
export async function openPass(flow: Flow, fanOut: FanOut): Promise<string[]> {
  const [{ store }, { execution }] = [flow, flow.state];
  const known = new Map((await branchesOf(store, fanOut, fanOut.settled)).map(({ sort, item }) => [sort, item]));
  const items = fanOut.items && (await store.values.read(fanOut.items));
  const earlier = await store.values.readList(fanOut.earlier);
  const indexes = Array.from({ length: endOfPass(fanOut) - fanOut.settled }, (_, offset) => fanOut.settled + offset);
  const open = await inParallel(indexes, async (index) => {
    const id = branchId(fanOut, index);
    const branch = known.get(id) ?? (await newBranch(flow, fanOut, index, items?.[index], earlier[index]));
    if (!known.has(id)) await store.flows.put(id, branch, [isNew]);
    else if (branch.execution !== execution) await store.ofFlow(id).updateFlow({ set: { execution } });
    return branch.ending ? [] : [id];
  });
  return open.flat();
}

/** A branch of the pass that has not ended by now never will, so it is failed. */
export async function settlePass(flow: Flow, fanOut: FanOut): Promise<void> {
  const fault = "The branch's execution ended before the branch did. See the state machine's history.";
  await stopBranches(flow.services, flow.store, flow.state, { fault });
  await flow.lease.apply(setPause({ ...fanOut, settled: endOfPass(fanOut) }));
}

export function isOfThisPass(fanOut: FanOut, id: string): boolean {
  return id >= branchId(fanOut, fanOut.settled) && id < branchId(fanOut, endOfPass(fanOut));
}

/** The times of branches that run one after the other add up towards the run's `timeout`. Parallel ones do not. */
export async function continueSpentTime({ state, store, lease }: Flow): Promise<void> {
  const { branch, seq, pause, spentMs } = state;
  const before = branch?.follows && seq === 0 && !pause ? await store.flows.get(branch.follows) : undefined;
  if (before && before.spentMs > spentMs) await lease.apply(inheritSpentTime(before.spentMs));
}

function endOfPass({ settled, count }: FanOut): number {
  return Math.min(settled + passSize, count);
}

async function newBranch(
  parent: Flow,
  fanOut: FanOut,
  index: number,
  item: Json | undefined,
  earlierId?: string | null,
): Promise<FlowItem> {
  const { store, state, workflow } = parent;
  const { values } = store;
  const node = nodeOf(workflow, state.node) as FanOutNode | BatchNode;
  const lane = node.type === 'batch' && laneOf(state);
  const starts = node.type === 'batch' ? [node.key] : branchStartsOf(node);
  const start = starts[index % starts.length] ?? '';
  const name = item !== undefined ? nameOfItem(item) : lane ? undefined : nodeOf(workflow, start).name;
  const place = { parent: store.flowId, node: state.node, index, depth: (state.branch?.depth ?? 0) + 1, start, name };
  const earlier = earlierId ? await store.flows.get(earlierId) : undefined;
  if (earlier && (await hasSucceeded(store, earlier))) {
    const [ending, dictionary] = [borrow(earlier.ending), borrow(earlier.dictionary)];
    return { ...newFlowAt(start), ending, dictionary, branch: { ...place, isKept: true } };
  }
  const { profile, failure } = await profileFor(parent, node, item ?? null);
  return {
    ...newFlowAt(start),
    resumedFanOut: earlier && fanOutToResume(workflow, { ...earlier, ...leaveFanOut(earlier) }, start),
    ending: failure && (await values.write(failure)),
    branch: {
      profile: profile ?? state.branch?.profile,
      hasOwnProfile: profile !== undefined,
      ...place,
      item: item === undefined ? undefined : await values.write(item),
      follows: index >= fanOut.concurrency ? branchId(fanOut, index - fanOut.concurrency) : undefined,
      sending: sendingOf(store, state),
    },
    spentMs: state.spentMs,
    outputs: borrow(state.outputs),
    dictionary: await new FlowData({}, [], item === undefined ? {} : dictionaryFor(item)).writeDictionary(values, {}),
    page: fanOut.page,
    cookies: borrow(fanOut.cookies),
    checkpoint: borrow(fanOut.checkpoint),
    execution: state.execution,
    ...lane,
  };
}

/** A lane goes on from where its parent stands in the batch, with the same dictionary. */
function laneOf({ batch, dictionary }: FlowItem): Partial<FlowItem> {
  return { batch: batch && { ...batch, item: undefined, isLane: true }, dictionary: borrow(dictionary) };
}

/** The profile that the node names for an item's branch. A bad one fails that branch only. */
async function profileFor(
  parent: Flow,
  node: FanOutNode | BatchNode,
  item: Json,
): Promise<{ profile?: string; failure?: Ending }> {
  if (node.type !== 'each' || node.profile === undefined) return {};
  const { profiles } = parent.workflow;
  try {
    const scopes = await parent.scopesFor(node.profile);
    const profile = expandName('profile', node.profile, { ...scopes, variables: { ...parent.data.variables, item } });
    const isListed = profiles.some((pattern) =>
      new RegExp(`^${pattern.split('*').map(RegExp.escape).join('.*')}$`).test(profile),
    );
    if (!profileName.safeParse(profile).success || !isListed) {
      throw new InputError(
        `The profile "${cutText(profile, 100)}" is not among the workflow's profiles (${profiles.join(', ')}). Correct the item, or the list.`,
      );
    }
    const allowed = (await parent.store.run()).limitedTo?.profiles;
    if (allowed && !allowed.includes(profile))
      throw new InputError(
        `The key that started the run may not use the profile "${profile}". Correct the item, or use another key.`,
      );
    await parent.services.credentialsOf(profile, 'stored only');
    return { profile };
  } catch (thrown) {
    if (!(thrown instanceof InputError)) throw thrown;
    return { failure: { status: 'failed', reason: 'invalid_input', error: stepErrorOf(parent, node, thrown) } };
  }
}
