// The commands that look at stored runs, or end them.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { cancelRun } from '../../shared/runs/cancel.ts';
import { deleteRun } from '../../shared/runs/delete.ts';
import { followEvents, isAbandoned } from '../../shared/runs/follow.ts';
import { hasEnded, readRecord, summaryOf, type RunSummary } from '../../shared/runs/record.ts';
import { wipeOverdueRuns } from '../../shared/runs/wipe.ts';
import type { Status } from '../../shared/storage/run-items.ts';
import { newestRuns, RunStore } from '../../shared/storage/run-store.ts';
import { openHome, type Home } from '../local/home.ts';
import { copyDownloads, prepareOutFolder } from '../out-folder.ts';
import { describeEnd, describeStep } from '../progress.ts';
import { print, printJson, table, tell, wantsJson, type JsonOption } from '../terminal.ts';

export async function runs(
  flags: JsonOption & { workflow?: string; status?: Status; limit?: number },
): Promise<number> {
  using home = await openHome();
  await wipeOverdueRuns(home);
  const found: RunSummary[] = [];
  for await (const run of newestRuns(home.storage)) {
    if (run.workflow === (flags.workflow ?? run.workflow) && run.status === (flags.status ?? run.status))
      found.push(summaryOf(run));
    if (found.length === flags.limit) break;
  }
  const rows = found.map(({ id, workflow, status, outcome, reason, createdAt }) => [
    id,
    workflow,
    status,
    outcome ?? reason ?? '',
    createdAt,
  ]);
  if (wantsJson(flags)) printJson(found);
  else if (found.length === 0) tell('There are no such runs.');
  else print(table([['ID', 'WORKFLOW', 'STATUS', '', 'STARTED'], ...rows]));
  return 0;
}

export async function show(id: string, flags: JsonOption & { out?: string }): Promise<number> {
  using home = await openHome();
  const store = new RunStore(home.storage, id);
  const record = await readRecord(store);
  if (flags.out !== undefined) {
    await prepareOutFolder(flags.out);
    await copyDownloads(store, flags.out);
  }
  if (wantsJson(flags)) printJson(record);
  else {
    print(`Run ${id} of ${record.workflow}, started ${record.createdAt}`);
    for (const step of record.steps) print(describeStep(step));
    for (const { path } of record.files) print(`File: downloads/${path}`);
    print(describeEnd(record));
    if (record.status === 'completed') printJson(record.result);
  }
  await tellIfAbandoned(home, store);
  return 0;
}

export async function events(id: string, flags: { follow?: boolean; after?: number; type?: string }): Promise<number> {
  using home = await openHome();
  const store = new RunStore(home.storage, id);
  await store.run();
  const after = flags.after ?? 0;
  for await (const event of flags.follow ? followEvents(home, store, after) : store.events.after(after)) {
    if (event.type.startsWith(flags.type ?? '')) print(JSON.stringify(event));
    if (process.stdout.destroyed) break;
    if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain');
  }
  await tellIfAbandoned(home, store);
  return 0;
}

export async function cancel(id: string, { json }: JsonOption): Promise<number> {
  using home = await openHome();
  const store = new RunStore(home.storage, id);
  await cancelRun(home, store);
  // The holder closes the run. Waiting for that lets this command say how it really ended.
  for (let polls = 0; polls < 150 && !hasEnded(await store.run()); polls++) await sleep(100);
  const record = await readRecord(store);
  tell(hasEnded(record) ? describeEnd(record) : 'The run is marked to be cancelled. Its process has not answered yet.');
  if (json) printJson(record);
  return 0;
}

export async function remove(id: string, { json }: JsonOption): Promise<number> {
  using home = await openHome();
  await deleteRun(home, new RunStore(home.storage, id));
  tell(`Deleted the run ${id}, with its events and files.`);
  if (json) printJson({ id, deleted: true });
  return 0;
}

async function tellIfAbandoned(home: Home, store: RunStore): Promise<void> {
  if (await isAbandoned(home, store))
    tell(`No process is running this run. Use "resume ${store.id}" or "cancel ${store.id}".`, 'yellow');
}
