import { hasEnded, readRecord } from '../shared/runs/record.ts';
import type { RunStore } from '../shared/storage/run-store.ts';
import { copyDownloads } from './out-folder.ts';
import { describeEnd } from './progress.ts';
import type { DriveFlags } from './run-flags.ts';
import { print, printJson, tell } from './terminal.ts';

/** Prints how a run stands when this process leaves it, and gives the exit code. */
export async function report(
  store: RunStore,
  { json, out }: DriveFlags,
  ifOpen: { note: string; exitCode: number },
): Promise<number> {
  const record = await readRecord(store);
  if (hasEnded(record)) tell(describeEnd(record), record.ok ? 'green' : 'red');
  else tell(ifOpen.note, 'yellow');
  if (json) printJson(record);
  else if (record.status === 'completed') print(JSON.stringify(record.result ?? record.response, null, 2));
  if (out !== undefined) await copyDownloads(store, out);
  return hasEnded(record) ? Number(!record.ok) : ifOpen.exitCode;
}
