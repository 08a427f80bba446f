// `stepwright/testing`: runs a workflow or one node from a test runner, with no network.
import { buffer } from 'node:stream/consumers';
import { loadRunnable } from '../authoring/runnable.ts';
import { InputError } from '../core/errors.ts';
import { suggest } from '../core/text.ts';
import { Lease } from '../engine/state/lease.ts';
import { Flow } from '../engine/step/flow.ts';
import { isSafeMethod } from '../network/submits.ts';
import { filterItems } from '../runs/items/list.ts';
import { readRecord } from '../runs/lifecycle/record.ts';
import { createRun, type StartRequest } from '../runs/lifecycle/start.ts';
import { drive } from '../runtime/local/drive.ts';
import { runFlow } from '../runtime/local/run-flow.ts';
import { holdLimitsOf } from '../runtime/parking.ts';
import type { RunStore } from '../storage/run-store.ts';
import { runTests } from './saved/run-tests.ts';
import { openSimulator, type Simulator } from './simulate.ts';
import { SuppliedWorld } from './supplied-world.ts';
import type { NodeOptions, NodeResult, Observed, SavedTestOptions, TestOptions } from './types.ts';
import type { TestResult, WorkflowResult } from './types.ts';

export type * from './types.ts';

/** Runs the workflow in `folder` to its end. A run that fails is returned like any other. */
export async function runWorkflow(folder: string, options: TestOptions = {}): Promise<WorkflowResult> {
  const [{ workflow, bundle }, world] = [loadRunnable(folder), new SuppliedWorld(options)];
  using simulator = await openSimulator(world);
  const store = await createRun(simulator.services, bundle, workflow, requestOf(options, simulator));
  await drive(simulator.services, store);
  const [record, items] = [await readRecord(store), await Array.fromAsync(filterItems(store, {}))];
  const rows = items.flatMap(([, item]) => item ?? []);
  return { ...record, ...(await observe(store, world)), path: record.steps.map(({ node }) => node), rows };
}

/** Runs one node, with its retries and its fallback. `inputs` are the variables that it finds. */
export async function runNode(folder: string, node: string, options: NodeOptions = {}): Promise<NodeResult> {
  const [{ workflow, bundle }, world, { url, item }] = [loadRunnable(folder), new SuppliedWorld(options), options];
  const type = workflow.nodes.get(node)?.type;
  if (!type) throw new InputError(`There is no node "${node}". ${suggest(node, workflow.nodes.keys())}`);
  if (type === 'batch' || type === 'call')
    throw new InputError(`"${node}" is a ${type} node, whose work is done by other nodes. Test it with runWorkflow.`);
  using simulator = await openSimulator(world);
  const { services } = simulator;
  const request = requestOf(
    { ...options, inputs: { ...options.inputs, ...(item !== undefined && { item }) } },
    simulator,
  );
  const store = await createRun(
    services,
    bundle,
    { ...workflow, start: node, inputs: undefined, lock: undefined },
    request,
  );
  {
    await using lease = await Lease.take(store, services);
    await using flow = await Flow.open(services, lease);
    // Outside a batch, a script gets the item only if its node declares it.
    const own = flow.workflow.nodes.get(node);
    if (item !== undefined && own?.type === 'browser') own.inputs ??= { type: 'object', properties: { item: {} } };
    if (url !== undefined) await (await (await flow.browser.open(lease.signal)).page()).goto(url);
    const isDone = (stepped: Flow): boolean => stepped === flow && !flow.state.pause && !flow.state.failures;
    const endless = { moveBrowser: false, pause: undefined, exiting: new AbortController().signal };
    await runFlow(flow, { ...endless, holdLimits: holdLimitsOf.terminal, isDone });
  }
  const { steps, variables, dictionary } = await readRecord(store);
  const { to = null, error = null } = steps.at(-1) ?? {};
  return { to, error, variables, dictionary, ...(await observe(store, world)) };
}

/** Replays the tests that `run --save-test` has saved, for a workflow or for a folder of workflows. */
export function runSavedTests(folder: string, options: SavedTestOptions = {}): Promise<TestResult[]> {
  return runTests(folder, options);
}

function requestOf({ inputs = {}, settings, message, entry }: TestOptions, { uploads }: Simulator): StartRequest {
  return { inputs, settings, message, entry, uploads, cookies: {}, evidence: 'failures' };
}

async function observe(store: RunStore, { requests, thrown }: SuppliedWorld): Promise<Observed> {
  if (thrown.length > 0) throw thrown[0];
  const [logs, downloads, folder] = [[] as string[], new Map<string, Uint8Array>(), store.folder('downloads')];
  for await (const event of store.events.after(0))
    if (event.type.startsWith('log.') && 'text' in event) logs.push(event.text ?? '');
  for (const [name, entry] of await folder.everything())
    if (entry.kind === 'file') downloads.set(name.slice(1), await buffer(await folder.open(entry)));
  const submitted = requests.filter(({ method }) => !isSafeMethod(method));
  return { requests, submitted, logs, downloads: Object.fromEntries(downloads) };
}
