import type { Storage } from '../../storage/ports.ts';
import type { RunItem, Status } from '../../storage/run-items.ts';
import { newestRuns } from '../../storage/run-store.ts';
import { summaryOf, type RunSummary } from './record.ts';

export interface RunFilter {
  workflow?: string | undefined;
  status?: Status | undefined;
  limit?: number | undefined;
}

export function isWanted(run: RunItem, { workflow = run.workflow, status = run.status }: RunFilter): boolean {
  return run.workflow === workflow.normalize('NFC') && run.status === status;
}

/** Newest first. */
export async function listRuns(storage: Storage, filter: RunFilter): Promise<RunSummary[]> {
  const found: RunSummary[] = [];
  for await (const run of newestRuns(storage))
    if (isWanted(run, filter) && found.push(summaryOf(run)) === filter.limit) break;
  return found;
}
