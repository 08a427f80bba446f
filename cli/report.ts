import type { RunRecord } from '../shared/contract/run.ts';
import { hasEnded } from '../shared/contract/stored-run.ts';
import { copyDownloads } from '../shared/runs/artifacts/copy-downloads.ts';
import { readRecord } from '../shared/runs/lifecycle/record.ts';
import type { RunStore } from '../shared/storage/run-store.ts';
import { commandFor } from './open-runtime.ts';
import { describeEnd } from './progress.ts';
import type { DriveFlags } from './run-flags.ts';
import { print, printJson, tell } from './terminal.ts';

/** Prints how a run stands when this process leaves it, and gives the exit code. */
export async function report(
  store: RunStore,
  flags: DriveFlags,
  ifOpen: { note: string; exitCode: number },
): Promise<number> {
  const { json, out } = flags;
  const record = await readRecord(store);
  const wasInterrupted = ifOpen.exitCode > 128;
  const isAsking = record.status === 'waiting';
  if (hasEnded(record)) tell(describeEnd(record), record.ok ? 'green' : 'red');
  else tell(isAsking ? howToAnswer(record, flags) : ifOpen.note, 'yellow');
  if (json) printJson(record);
  else if (record.status === 'completed') print(JSON.stringify(record.result ?? record.response, null, 2));
  if (out !== undefined) await copyDownloads(store, out);
  return hasEnded(record) ? Number(!record.ok) : isAsking && !wasInterrupted ? 3 : ifOpen.exitCode;
}

export function howToAnswer({ id, questions }: RunRecord, flags: DriveFlags): string {
  const lines = questions.map((question) => {
    const which = questions.length > 1 ? ` --question ${question.id}` : '';
    return `${question.text}\n  stepwright ${commandFor('answer', `${id} ANSWER${which}`, flags)}`;
  });
  return ['The run is waiting for an answer.', ...lines].join('\n');
}
