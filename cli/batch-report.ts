// What the CLI says about a run's items, and about what to do with them next.
import path from 'node:path';
import type { Item } from '../shared/contract/items.ts';
import type { RunRecord } from '../shared/contract/run.ts';
import { hasEnded } from '../shared/contract/stored-run.ts';
import { resultsFiles } from '../shared/runs/items/results-files.ts';
import type { RunStore } from '../shared/storage/run-store.ts';
import { commandFor, type RuntimeFlags } from './open-runtime.ts';
import { oneLine, table } from './terminal.ts';

const badRowsShown = 10;
const marks = { done: '✓', skipped: '✓', rejected: '✗', failed: '✗', unknown: '?', pending: '·', rehearsed: '■' };

export function describeItem({ line, key, status, reason }: Pick<Item, 'line' | 'key' | 'status' | 'reason'>): string {
  const name = `Line ${line}${key === null ? '' : ` (${oneLine(key)})`}`;
  // The reason for a bad cell names its line too.
  const why = reason?.replace(`Line ${line}, `, '');
  return `${marks[status]} ${name} ${status}${why ? `: ${oneLine(why)}` : ''}`;
}

/** The rows that were rejected when the file was read. They are never started, so no event has named them. */
export async function describeBadRows(store: RunStore, { items }: RunRecord): Promise<string[]> {
  const lines: string[] = [];
  if (!items?.rejected) return lines;
  for await (const { row } of store.items.all()) {
    if (row.problem === undefined) continue;
    if (lines.length === badRowsShown) return [...lines, 'More rows were rejected.'];
    lines.push(describeItem({ ...row, status: 'rejected', reason: row.problem }));
  }
  return lines;
}

/** Where the results are, and the commands for the items that are not done. */
export async function describeNextSteps(
  store: RunStore,
  record: RunRecord,
  flags: RuntimeFlags & { out?: string },
): Promise<string[]> {
  const { id, items, retries = [] } = record;
  if (!items || !hasEnded(record)) return [];
  const command = (verb: string, rest = ''): string => `stepwright ${commandFor(verb, id + rest, flags)}`;
  const files = (await resultsFiles(store)).map((file) => path.join(flags.out ?? 'downloads', file));
  const { failed, pending, unknown, rejected } = items;
  const canRetry = failed + pending > 0 && retries.length === 0 && !record.isRehearsal;
  const steps = [
    files.length > 0 && flags.out === undefined && ['Fetch the results:', command('show', ' --out DIR')],
    rejected > 0 && ['See the rejected rows:', command('items', ' --status rejected')],
    failed > 0 && ['See what failed:', command('items', ' --status failed')],
    unknown > 0 && ['Look these up on the site:', command('items', ' --status unknown')],
    unknown > 0 && ['Then settle each:', command('settle', ' --line N done|free')],
    canRetry && ['Run the failed and pending items:', command('retry')],
  ].filter((step) => step !== false);
  return [
    files.length > 0 && `Results: ${files.join(', ')}`,
    retries.length > 0 && `Its failed and pending items went to the run ${retries.join(', then ')}.`,
    steps.length > 0 && table(steps),
  ].filter((line) => line !== false);
}
