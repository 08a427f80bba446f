import type { RunSummary, Status } from '../../contract/run.ts';
import type { RunItem } from '../../contract/stored-run.ts';
import type { Storage } from '../../storage/ports.ts';
import { newestRuns } from '../../storage/run-store.ts';
import { summaryOf } from './record.ts';

export interface RunFilter {
  workflow?: string | undefined;
  status?: Status | undefined;
  /** A run that has not ended is neither. */
  ok?: boolean | undefined;
  limit?: number | undefined;
}

export function matchesFilter(run: RunItem, { workflow = run.workflow, status = run.status, ok }: RunFilter): boolean {
  return (
    run.workflow === workflow.normalize('NFC') &&
    run.status === status &&
    (ok === undefined || summaryOf(run).ok === ok)
  );
}

/** Newest first. */
export async function listRuns(storage: Storage, filter: RunFilter): Promise<RunSummary[]> {
  const found: RunSummary[] = [];
  for await (const run of newestRuns(storage))
    if (matchesFilter(run, filter) && found.push(summaryOf(run)) === filter.limit) break;
  return found;
}
