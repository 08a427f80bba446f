// The commands for a workflow's `once` keys. `location` is the workflow's folder, its deployed name, or its id.
import type { Settlement } from '../../shared/contract/items.ts';
import { details } from '../../shared/runs/access/audit.ts';
import { settleKey } from '../../shared/runs/items/settle.ts';
import type { Runtime } from '../../shared/runs/runtime.ts';
import type { Service } from '../../shared/runs/service.ts';
import { OnceKeys } from '../../shared/storage/once.ts';
import { RunStore } from '../../shared/storage/run-store.ts';
import { readWorkflowFile, workflowNameOf } from '../../shared/workflow/bundle/folder.ts';
import { readStoredWorkflow } from '../../shared/workflow/parse/read-workflow.ts';
import { CommandAudit } from '../audit.ts';
import { openRuntime, type RuntimeFlags } from '../open-runtime.ts';
import { log, print, printJson, table, wantsJson } from '../terminal.ts';

export async function list(location: string, flags: RuntimeFlags): Promise<number> {
  using runtime = await openRuntime(flags);
  const id = await workflowIdOf(location, runtime);
  const entries = await new OnceKeys(runtime.stores.storage, id).list();
  const rows = entries.map(({ key, state, runId, time }) => [key, state, runId, time]);
  if (wantsJson(flags)) printJson(entries);
  else if (entries.length === 0) log(`The workflow with the id "${id}" has no keys.`);
  else print(table([['KEY', 'STATE', 'RUN', 'TIME'], ...rows]));
  return 0;
}

export async function done(location: string, text: string, flags: RuntimeFlags): Promise<number> {
  const key = text.normalize('NFC');
  await settle(location, key, flags, 'done');
  log(`"${key}" is done. No run will send it again.`);
  if (flags.json) printJson({ key, state: 'done' });
  return 0;
}

export async function forget(location: string, text: string, flags: RuntimeFlags): Promise<number> {
  const key = text.normalize('NFC');
  await settle(location, key, flags, 'free');
  log(`Forgot "${key}". The next step with that key will run.`);
  if (flags.json) printJson({ key, forgotten: true });
  return 0;
}

async function settle(location: string, key: string, flags: RuntimeFlags, as: Settlement): Promise<void> {
  using runtime = await openRuntime(flags);
  const [{ storage }, id] = [runtime.stores, await workflowIdOf(location, runtime)];
  const held = await new OnceKeys(storage, id).find(key);
  const subject = {
    workflow: workflowNameOf(location),
    run: held && (await new RunStore(storage, held.runId).findRun()),
  };
  await new CommandAudit(storage).record({ action: 'settle', detail: details.settleKey(key, as), ...subject }, () =>
    settleKey(runtime.stores, id, key, as),
  );
}

/** In a stack, the deployed version's id counts, as that version is the one that runs. Keys outlive their workflow. */
async function workflowIdOf(location: string, runtime: Runtime | Service): Promise<string> {
  const name = workflowNameOf(location);
  const isDeployed = 'bundleOf' in runtime && (await runtime.workflowNames()).includes(name);
  const bundle = isDeployed ? await runtime.bundleOf(name) : readWorkflowFile(location);
  return bundle ? readStoredWorkflow(bundle).id : name;
}
