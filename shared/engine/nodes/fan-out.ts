// `parallel` and `each`. The first visit gives the pause, the driver runs the branches, and the second visit joins them.
import { randomBytes } from 'node:crypto';
import { inParallel } from '../../core/async.ts';
import { LimitError, StepwrightError } from '../../core/errors.ts';
import { jsonBytes, type Json, type JsonObject } from '../../core/json.ts';
import { formatCount, limits } from '../../core/limits.ts';
import { fanOutOf } from '../../storage/flow-items.ts';
import { errorAt, type Ending, type FanOut, type FlowItem, type StepError } from '../../storage/run-items.ts';
import type { Stored } from '../../storage/values.ts';
import { keysOf, withValueAt } from '../../workflow/expressions/data-paths.ts';
import { branchStartsOf, nodeOf, reachableFrom, type FanOutNode } from '../../workflow/model/graph.ts';
import { solePlaceholder } from '../../workflow/expressions/templates.ts';
import { branchesOf, dictionaryFor } from '../step/branches.ts';
import type { Flow } from '../step/flow.ts';
import { checkSize } from '../state/flow-data.ts';
import { timedOut } from '../state/stops.ts';
import { failNode, onward, type Visit } from '../state/node-result.ts';
import { itemsOf } from './control.ts';

const defaultConcurrency = 15;

type BranchResult = { status: Ending['status']; outcome: string | null; result: Json; error: StepError | null };

export async function visitFanOutNode(flow: Flow, node: FanOutNode): Promise<Visit | { pause: FanOut }> {
  const fanOut = fanOutOf(flow.state);
  return fanOut ? join(flow, node, fanOut) : { pause: await open(flow, node) };
}

async function open(flow: Flow, node: FanOutNode): Promise<FanOut> {
  const {
    workflow,
    secrets,
    store: { values },
  } = flow;
  const items = node.type === 'each' ? secrets.mask(await itemsOf(flow, node)) : undefined;
  const count = items?.length ?? branchStartsOf(node).length;
  checkLimits(flow, count, items ?? []);
  const mayBrowse = [...reachableFrom(workflow, branchStartsOf(node))].some(
    (key) => nodeOf(workflow, key).type === 'browser',
  );
  const concurrency =
    node.type === 'each'
      ? (node.concurrency ?? (mayBrowse ? 1 : defaultConcurrency))
      : Math.min(count, limits.branchesAtOnce);

  // Branches borrow the variables, which stay as they are until the join. The browser's state may not, so it is copied.
  if (!flow.state.outputs || flow.state.outputs.borrowed)
    await flow.update({ outputs: await values.write(flow.data.outputs) });
  const lendsItsBrowser = mayBrowse && !(node.type === 'each' && node.profile !== undefined);
  if (lendsItsBrowser) await flow.browser.save();
  const { page, cookies, checkpoint }: Pick<FlowItem, 'page' | 'cookies' | 'checkpoint'> = lendsItsBrowser
    ? flow.state
    : { page: 'blank' };
  const copy = async <T>(stored?: Stored<T>): Promise<Stored<T> | undefined> =>
    stored && values.write(await values.read(stored));
  return {
    since: Date.now(),
    id: randomBytes(5).toString('hex'),
    count,
    concurrency,
    settled: 0,
    items: items && (await values.write(items)),
    // Input typed into the parent's page stays there, so it is no loss to a branch.
    page: page === 'live' && checkpoint ? 'saved' : page,
    cookies: await copy(cookies),
    checkpoint: await copy(checkpoint),
  };
}

function checkLimits({ state }: Flow, count: number, items: Json[]): void {
  if (count > limits.branches) {
    throw new LimitError(
      `${formatCount(count)} branches are more than the limit of ${formatCount(limits.branches)}. Put several items in each.`,
    );
  }
  if ((state.branch?.depth ?? 0) >= limits.branchDepth) {
    throw new LimitError(
      `Branches are nested ${limits.branchDepth} deep, which is the limit. Do not lead a branch back to its fan-out.`,
    );
  }
  items.forEach((item, index) =>
    checkSize(`The dictionary of branch ${index}`, dictionaryFor(item), limits.dictionaryBytes),
  );
}

async function join(flow: Flow, node: FanOutNode, fanOut: FanOut): Promise<Visit> {
  const { store, workflow, state, secrets } = flow;
  const branches = (await branchesOf(store, fanOut)).map(({ item }) => item);
  const results = await inParallel(branches, (branch) => resultOf(flow, branch));
  const spentMs = Math.max(state.spentMs, ...branches.map((branch) => branch.spentMs));
  if (spentMs >= workflow.timeoutMs) throw timedOut(workflow);

  const dictionary = await dictionaryAfter(
    flow,
    node,
    fanOut,
    branches.map((branch, index) => (results[index]?.status === 'completed' ? branch : undefined)),
  );
  const data = flow.data
    .with([{ node: node.key, name: 'branches', value: results }], dictionary && secrets.mask(dictionary))
    .checkLimits();
  const failed = [...results.entries()].filter(
    ([, { status, outcome }]) => status !== 'completed' || outcome === 'failure',
  );
  const [first] = failed;
  if (!first || failed.length <= node.tolerateFailures) return { ...onward(node), data, spentMs };
  const [index, { error }] = first;
  const cause = error ? `failed at ${error.node}: ${error.message}` : 'ended with the outcome failure.';
  const message = `${failed.length} of ${results.length} branches failed; the variable branches lists them. Branch ${index} ${cause}`;
  return { ...failNode(flow, node, new StepwrightError('BranchFailed', message), 'branch_failed', data), spentMs };
}

async function resultOf({ store }: Flow, branch: FlowItem): Promise<BranchResult> {
  // Its runner may have died between its last commit and publishing it.
  await store.publishStep(branch);
  const message = branch.fault ?? 'The branch was stopped.';
  const error = errorAt(branch.node, 'StackError', message);
  const ending: Ending = branch.ending
    ? await store.values.read(branch.ending)
    : { status: 'failed', reason: 'internal', error };
  return ending.status === 'completed'
    ? { ...ending, error: null }
    : { status: ending.status, outcome: null, result: null, error: ending.error };
}

/** Where `items` is a path of the dictionary, each branch that completed replaces its element. */
async function dictionaryAfter(
  { store, data }: Flow,
  node: FanOutNode,
  fanOut: FanOut,
  completed: (FlowItem | undefined)[],
): Promise<JsonObject | undefined> {
  const [scope, ...keys] = keysOf((node.type === 'each' && solePlaceholder(node.items)) || '');
  if (scope !== 'dictionary' || !fanOut.items) return undefined;
  let bytes = 0;
  const elements = await inParallel(await store.values.read(fanOut.items), async (item, index) => {
    const stored = completed[index]?.dictionary;
    const element = stored ? await store.values.read(stored) : item;
    // Refused as it grows, since all of them together could fill the memory.
    if ((bytes += jsonBytes(element)) <= limits.dictionaryBytes) return element;
    const limit = `${formatCount(limits.dictionaryBytes)} bytes of JSON`;
    throw new LimitError(
      `The branches' dictionaries together pass the dictionary's limit of ${limit}. Keep large data in a file in workspace/.`,
    );
  });
  return withValueAt(data.dictionary, keys, elements) as JsonObject;
}
