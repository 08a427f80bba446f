// The commands for a workflow's `once` keys. `location` is the workflow's folder or name.
import { InputError } from '../../shared/core/errors.ts';
import { OnceKeys } from '../../shared/storage/once.ts';
import { workflowNameOf } from '../../shared/workflow/bundle/folder.ts';
import { openRuntime, type RuntimeFlags } from '../open-runtime.ts';
import { log, print, printJson, table, wantsJson } from '../terminal.ts';

export async function list(location: string, flags: RuntimeFlags): Promise<number> {
  using runtime = await openRuntime(flags);
  const entries = await new OnceKeys(runtime.stores.storage, workflowNameOf(location)).list();
  const rows = entries.map(({ key, state, runId, time }) => [key, state, runId, time]);
  if (wantsJson(flags)) printJson(entries);
  else if (entries.length === 0) log(`${workflowNameOf(location)} has no keys.`);
  else print(table([['KEY', 'STATE', 'RUN', 'TIME'], ...rows]));
  return 0;
}

export async function forget(location: string, text: string, flags: RuntimeFlags): Promise<number> {
  using runtime = await openRuntime(flags);
  const [workflow, key] = [workflowNameOf(location), text.normalize('NFC')];
  const keys = new OnceKeys(runtime.stores.storage, workflow);
  if (!(await keys.find(key))) throw new InputError(`${workflow} has no key "${key}". "once list" shows its keys.`);
  await keys.forget(key);
  log(`Forgot "${key}". The next step with that key will run.`);
  if (flags.json) printJson({ key, forgotten: true });
  return 0;
}
