// `parallel` and `each`. The first run of the node returns a pause, the runtime runs the branches, and the second joins them.
import { randomBytes } from 'node:crypto';
import type { StepError } from '../../contract/run.ts';
import { errorAt, type Ending, type Stored } from '../../contract/stored-run.ts';
import { inParallel } from '../../core/async.ts';
import { LimitError, StepwrightError } from '../../core/errors.ts';
import { jsonBytes, type Json, type JsonObject } from '../../core/json.ts';
import { formatCount, limits } from '../../core/limits.ts';
import { fanOutOf, type BrowserState, type FanOut, type FlowItem } from '../../storage/flow-items.ts';
import { parsePath, withValueAt } from '../../workflow/expressions/data-paths.ts';
import { solePlaceholder } from '../../workflow/expressions/templates.ts';
import { branchStartsOf, nodeOf, reachableFrom, type FanOutNode } from '../../workflow/model/graph.ts';
import type { FanOutContext } from '../context.ts';
import { dictionaryFor } from '../state/branches.ts';
import { checkSize, readDictionary } from '../state/flow-data.ts';
import { failNode, follow, stepErrorOf, stopPath, type NodePause, type NodeResult } from '../state/node-result.ts';
import { timedOut } from '../state/stops.ts';
import { describeFailures, failedBranchOf } from './branch-names.ts';
import { itemsOf } from './control.ts';

const defaultConcurrency = 15;

type BranchResult = { status: Ending['status']; outcome: string | null; result: Json; error: StepError | null };

export async function runFanOutNode(context: FanOutContext, node: FanOutNode): Promise<NodeResult | NodePause> {
  const fanOut = fanOutOf(context.state);
  return fanOut ? join(context, node, fanOut) : { kind: 'pause', pause: await open(context, node) };
}

async function open(context: FanOutContext, node: FanOutNode): Promise<FanOut> {
  const { workflow, secrets } = context;
  const items = node.type === 'each' ? secrets.mask(await itemsOf(context, node)) : undefined;
  const count = items?.length ?? branchStartsOf(node).length;
  checkLimits(context, count, items ?? []);
  const mayBrowse = [...reachableFrom(workflow, branchStartsOf(node))].some(
    (key) => nodeOf(workflow, key).type === 'browser',
  );
  const concurrency =
    node.type === 'each'
      ? (node.concurrency ?? (mayBrowse ? 1 : defaultConcurrency))
      : Math.min(count, limits.branchesAtOnce);
  const lendsBrowser = mayBrowse && !(node.type === 'each' && node.profile !== undefined);
  const fanOut = await openBranches(context, { count, concurrency, lendsBrowser, items });
  const { batch, closing, resumedFanOut } = context.state;
  if (batch ?? closing) return fanOut;
  const resumed = resumedFanOut?.node === node.key ? resumedFanOut : undefined;
  const earlier = resumed && (await context.matchEarlierBranches(resumed, items ?? branchStartsOf(node)));
  const tries = { node: node.key, ids: [fanOut.id, ...(resumed?.ids ?? [])], count };
  return { ...fanOut, tries, earlier: earlier && (await context.values.write(earlier)) };
}

export async function openBranches(
  context: FanOutContext,
  {
    count,
    concurrency,
    lendsBrowser,
    items,
  }: Pick<FanOut, 'count' | 'concurrency'> & { lendsBrowser: boolean; items?: Json[] },
): Promise<FanOut> {
  const { values } = context;
  // Branches borrow the variables, which stay as they are until the join. The browser's state may not, so it is copied.
  await context.lendVariables();
  const { page, cookies, checkpoint }: BrowserState = lendsBrowser ? await context.saveBrowser() : { page: 'blank' };
  const copy = async <T>(stored?: Stored<T>): Promise<Stored<T> | undefined> =>
    stored && values.write(await values.read(stored));
  return {
    since: context.clock.now(),
    id: randomBytes(5).toString('hex'),
    count,
    concurrency,
    settled: 0,
    items: items && (await values.write(items)),
    // A page with typed input counts as saved here, because the parent keeps that input and a branch does not need it.
    page: page === 'live' && checkpoint ? 'saved' : page,
    cookies: await copy(cookies),
    checkpoint: await copy(checkpoint),
  };
}

function checkLimits({ state }: FanOutContext, count: number, items: Json[]): void {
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
    checkSize(`The dictionary of branch ${index + 1}`, dictionaryFor(item), limits.dictionaryBytes),
  );
}

async function join(context: FanOutContext, node: FanOutNode, fanOut: FanOut): Promise<NodeResult> {
  const { workflow, state, secrets } = context;
  const branches = await context.branchesOf(fanOut);
  const results = await inParallel(branches, (branch) => resultOf(context, branch));
  const spentMs = Math.max(state.spentMs, ...branches.map((branch) => branch.spentMs));
  if (spentMs >= workflow.timeoutMs) throw timedOut(workflow);

  const dictionary = await dictionaryAfter(
    context,
    node,
    fanOut,
    branches.map((branch, index) => (results[index]?.status === 'completed' ? branch : undefined)),
  );
  const data = (dictionary ? context.data.withMaskedDictionary(dictionary, secrets) : context.data)
    .with([{ node: node.key, name: 'branches', value: results }])
    .checkLimits();
  const failed = results.flatMap((result, index) =>
    result.status === 'completed' && result.outcome !== 'failure'
      ? []
      : failedBranchOf({ index, name: branches[index]?.branch?.name }, result),
  );
  const kept = branches.filter(({ branch }) => branch?.isKept).length;
  const first = failed.slice(0, limits.namedBranches);
  const report = {
    spentMs,
    ...(failed.length > 0 && { failedBranches: { count: failed.length, total: results.length, first } }),
    ...(kept > 0 && { summary: `${kept} of ${results.length} branches had succeeded before, and did not run again.` }),
  };
  if (failed.length <= node.tolerateFailures) {
    const isUnfinished = branches.some(({ hasStoppedPath }) => hasStoppedPath);
    return { ...(isUnfinished ? stopPath('it has stopped in a branch') : follow(node.next)), data, ...report };
  }
  const failure = stepErrorOf(
    context,
    node,
    new StepwrightError('BranchFailed', describeFailures(failed, results.length)),
  );
  return { ...failNode(node, failure, 'branch_failed', data), ...report };
}

export async function firstFailureOf(context: FanOutContext, fanOut: FanOut): Promise<StepError | undefined> {
  const results = await inParallel(await context.branchesOf(fanOut), (branch) => resultOf(context, branch));
  return results.find(({ error }) => error)?.error ?? undefined;
}

async function resultOf({ values }: FanOutContext, branch: FlowItem): Promise<BranchResult> {
  const error = errorAt(branch.node, 'StackError', branch.fault ?? 'The branch was stopped.');
  const ending: Ending = branch.ending
    ? await values.read(branch.ending)
    : { status: 'failed', reason: 'internal', error };
  return ending.status === 'completed'
    ? { ...ending, error: null }
    : { status: ending.status, outcome: null, result: null, error: ending.error };
}

/** If `items` names a list in the dictionary, the dictionary of each branch that completed replaces its item there. */
async function dictionaryAfter(
  { values, data }: FanOutContext,
  node: FanOutNode,
  fanOut: FanOut,
  completed: (FlowItem | undefined)[],
): Promise<JsonObject | undefined> {
  const [scope, ...keys] = parsePath((node.type === 'each' && solePlaceholder(node.items)) || '');
  if (scope !== 'dictionary' || !fanOut.items || fanOut.count === 0) return undefined;
  let bytes = 0;
  const elements = await inParallel(await values.read(fanOut.items), async (item, index) => {
    const branch = completed[index];
    const element = branch?.dictionary ? await readDictionary(values, branch, data.inputs) : item;
    // The size is checked as it grows, because all the dictionaries together could fill the memory.
    if ((bytes += jsonBytes(element)) <= limits.dictionaryBytes) return element;
    const limit = `${formatCount(limits.dictionaryBytes)} bytes of JSON`;
    throw new LimitError(
      `The branches' dictionaries together pass the dictionary's limit of ${limit}. Keep large data in a file in workspace/.`,
    );
  });
  return withValueAt(data.dictionary, keys, elements) as JsonObject;
}
