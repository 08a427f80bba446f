// The commands that look at stored runs, or end them.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { describeActor } from '../../shared/contract/access.ts';
import type { ResumePoint } from '../../shared/contract/api.ts';
import { describeCounts, hasOpenItems } from '../../shared/contract/items.ts';
import { hasEnded } from '../../shared/contract/stored-run.ts';
import { inParallel } from '../../shared/core/async.ts';
import { details } from '../../shared/runs/access/audit.ts';
import { abandonment } from '../../shared/runs/lifecycle/abandoned.ts';
import { copyDownloads, prepareOutFolder } from '../../shared/runs/artifacts/copy-downloads.ts';
import { copyEvidence } from '../../shared/runs/artifacts/copy-evidence.ts';
import { followEvents } from '../../shared/runs/lifecycle/follow.ts';
import { listRuns, runStoreOf, type RunFilter } from '../../shared/runs/lifecycle/list.ts';
import { readRecord } from '../../shared/runs/lifecycle/record.ts';
import { resumePointOf } from '../../shared/runs/lifecycle/resume-point.ts';
import { wipeOverdueRuns } from '../../shared/runs/lifecycle/retention.ts';
import type { Runtime } from '../../shared/runs/runtime.ts';
import { operatorPolicy } from '../../shared/runtime/local/home.ts';
import { LocalRuntime } from '../../shared/runtime/local/local-runtime.ts';
import { sendLocalNotifications } from '../../shared/runtime/local/notifications.ts';
import { localRunOptionsOf } from '../../shared/runtime/local/run-options.ts';
import { useOwnTemporaryFolder } from '../../shared/runtime/local/scratch.ts';
import { RunStore } from '../../shared/storage/run-store.ts';
import { CommandAudit } from '../audit.ts';
import { describeNextSteps } from '../batch-report.ts';
import { commandFor, openRuntime, type RuntimeFlags } from '../open-runtime.ts';
import { describeEnd, describeStep, howToAnswer } from '../progress.ts';
import { log, print, printJson, table, wantsJson, warn } from '../terminal.ts';

const filesShownOfBatch = 20;

export async function runs(flags: RuntimeFlags & RunFilter & { limit?: number }): Promise<number> {
  using runtime = await openRuntime(flags);
  // A stack deletes its expired runs by itself.
  if (flags.stack === undefined) (await wipeOverdueRuns(runtime.stores)).forEach((text) => warn(text));
  const found = await inParallel(await listRuns(runtime.stores.storage, flags), async (summary) => {
    const run =
      summary.status === 'running' ? await new RunStore(runtime.stores.storage, summary.id).findRun() : undefined;
    return { ...summary, ...(run && (await abandonment(runtime, run))) };
  });
  const rows = found.map(
    ({
      id,
      workflow,
      status,
      outcome,
      reason,
      createdAt,
      items,
      retries,
      isAbandoned,
      isRehearsal,
      startedBy,
      profile,
    }) => [
      id,
      isRehearsal ? `${workflow} (rehearsal)` : workflow,
      status,
      outcome === 'success' && items && hasOpenItems(items)
        ? 'needs attention'
        : (outcome ?? reason ?? (isAbandoned ? 'no process' : '')),
      createdAt,
      startedBy ? describeActor(startedBy) : '',
      profile ?? '',
      items ? describeCounts(items) + (retries ? ' (retried)' : '') : '',
    ],
  );
  const header = [
    'ID',
    'WORKFLOW',
    'STATUS',
    '',
    'STARTED',
    'BY',
    'PROFILE',
    found.some(({ items }) => items) ? 'ITEMS' : '',
  ];
  if (wantsJson(flags)) printJson(found);
  else if (found.length === 0) log('There are no such runs.');
  else print(table([header, ...rows]));
  return 0;
}

export async function show(id: string, flags: RuntimeFlags & { out?: string; evidence?: string }): Promise<number> {
  using runtime = await openRuntime(flags);
  const store = await runStoreOf(runtime.stores.storage, id);
  await runtime.withdrawLostQuestions(store);
  const record = await readRecord(store);
  if (flags.out !== undefined) {
    await prepareOutFolder(flags.out);
    await copyDownloads(store, flags.out);
  }
  if (flags.evidence !== undefined) await saveEvidence(store, flags.evidence);
  if (wantsJson(flags)) printJson(record);
  else {
    print(`${record.isRehearsal ? 'Rehearsal' : 'Run'} ${store.id} of ${record.workflow}, started ${record.createdAt}`);
    if (record.startedBy) print(`Started by: ${describeActor(record.startedBy)}`);
    if (record.profile) print(`Profile: ${record.profile}`);
    if (record.browser) print(`Browser: ${record.browser}`);
    if (record.retryOf) print(`It retries the run ${record.retryOf}.`);
    const isOpen = record.items && hasOpenItems(record.items);
    const batches = new Set((await store.batches.list()).map(({ node }) => node));
    for (const step of record.steps.filter(({ item }) => item === undefined))
      print(describeStep(step, isOpen && batches.has(step.node) && step.summary ? '!' : '✓'));
    // A batch can have files for each of its items.
    const files = record.items ? record.files.slice(0, filesShownOfBatch) : record.files;
    for (const { path } of files) print(`File: downloads/${path}`);
    if (files.length < record.files.length) print(`${record.files.length - files.length} more files.`);
    print(describeEnd(record));
    for (const line of await describeNextSteps(store, record, flags)) print(line);
    if (hasEnded(record) && record.status !== 'completed' && !record.items && !record.isRehearsal)
      print(describeResume(await resumePointOf(runtime.stores.storage, store), id, flags));
    if (record.status === 'completed' && !(record.items && record.result === null)) printJson(record.result);
  }
  await warnIfStalled(runtime, store, flags);
  return 0;
}

async function saveEvidence(store: RunStore, folder: string): Promise<void> {
  await prepareOutFolder(folder, '--evidence');
  const { steps, pictures, traces } = await copyEvidence(store, folder);
  if (steps === 0)
    warn(
      'The run has no evidence of a browser step. Set "evidence: steps" in its workflow, or run with --evidence steps.',
    );
  else log(`Saved the evidence in ${folder}. Steps: ${steps}. Pictures: ${pictures}. Traces: ${traces}.`);
  if (traces > 0) warn('A trace is not masked. It holds the credentials and the cookies that the browser used.');
}

export async function events(
  id: string,
  flags: RuntimeFlags & { follow?: boolean; after?: number; type?: string },
): Promise<number> {
  using runtime = await openRuntime(flags);
  const store = await runStoreOf(runtime.stores.storage, id);
  await store.run();
  const after = flags.after ?? 0;
  for await (const event of flags.follow ? followEvents(runtime, store, after) : store.events.after(after)) {
    if (event.type.startsWith(flags.type ?? '')) print(JSON.stringify(event));
    if (process.stdout.destroyed) break;
    if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain');
  }
  await warnIfStalled(runtime, store, flags);
  return 0;
}

export async function cancel(id: string, flags: RuntimeFlags): Promise<number> {
  using runtime = await openRuntime(flags);
  const store = await runStoreOf(runtime.stores.storage, id);
  // If no process is running a local run, this process runs its `finally` nodes.
  useOwnTemporaryFolder();
  await new CommandAudit(runtime.stores.storage).ofRun(store, 'cancel', await details.cancel(store), () =>
    runtime.cancel(store),
  );
  // The process that holds the lease ends the run. Waiting for it lets this command report the final status.
  for (let polls = 0; polls < 150 && !hasEnded(await store.run()); polls++) await sleep(runtime.pollMs);
  const record = await readRecord(store);
  log(hasEnded(record) ? describeEnd(record) : 'Cancellation was requested, but the run has not stopped yet.');
  if (flags.json) printJson(record);
  if (runtime instanceof LocalRuntime)
    await sendLocalNotifications(
      { ...runtime.stores, policy: operatorPolicy((await localRunOptionsOf(store)).allowHosts ?? []) },
      warn,
    );
  return 0;
}

export async function remove(id: string, flags: RuntimeFlags): Promise<number> {
  using runtime = await openRuntime(flags);
  const store = await runStoreOf(runtime.stores.storage, id);
  await new CommandAudit(runtime.stores.storage).ofRun(store, 'delete', details.delete(), () => runtime.delete(store));
  log(`Deleted the run ${store.id}, with its events and files.`);
  if (flags.json) printJson({ id: store.id, deleted: true });
  return 0;
}

function describeResume({ from, nodes }: ResumePoint, id: string, flags: RuntimeFlags): string {
  const node = /^[\w.-]+$/.test(from) ? from : `'${from}'`;
  const command = `stepwright ${commandFor('resume', `${id} --from ${node}`, flags)}`;
  const { hasActed, keeps } = nodes.find(({ key }) => key === from) ?? {};
  if (keeps) {
    const caution = hasActed ? ' The others start over, so see first what the site has from them.' : '';
    return `${keeps.branches} of its ${keeps.total} branches succeeded, and are not repeated.${caution} To run the others: ${command}`;
  }
  if (!hasActed) return `To go on where it stopped: ${command}`;
  return `It stopped at ${from}, which has already acted. If the site shows that it did nothing: ${command}`;
}

async function warnIfStalled(runtime: Runtime, store: RunStore, flags: RuntimeFlags): Promise<void> {
  if ((await store.run()).status === 'waiting') return warn(howToAnswer(await readRecord(store), flags));
  if (!(await runtime.isAbandoned(store))) return;
  const [resume, cancel] = ['resume', 'cancel'].map((verb) => commandFor(verb, store.id, flags));
  warn(`No process is running this run. Use "${resume}" or "${cancel}".`);
}
