// Settles unknown items from outside their own flow, once a check or a person has found out what the site has.
import { hasEnded } from '../../contract/stored-run.ts';
import type { Json } from '../../core/json.ts';
import type { ItemAddress } from '../../storage/once.ts';
import type { Storage } from '../../storage/ports.ts';
import { RunStore } from '../../storage/run-store.ts';
import { writeResults } from './results.ts';

export type Finding = { as: 'done'; result: Json; reason?: string } | { as: 'free'; reason: string };

/** Leaves alone an item that is no longer unknown, or whose run is gone. */
export async function settleItemsOfKey(storage: Storage, items: ItemAddress[], finding: Finding): Promise<void> {
  for (const { runId, index } of items) {
    const store = new RunStore(storage, runId);
    const run = await store.findRun();
    if (!run) continue;
    const result = finding.as === 'done' ? await store.values.write(finding.result) : undefined;
    const { counts } = await store.items.change(index, ({ status, hasActed, runId: sender }) => {
      // The item of a run that has died is still pending, though it has acted.
      if (status !== 'unknown' && !(status === 'pending' && hasActed)) return undefined;
      const { reason } = finding;
      if (finding.as === 'done') {
        const skipped = { status: 'skipped' as const, reason: `It was done by the run ${sender}.`, result };
        return hasActed ? { status: 'done', reason, result } : skipped;
      }
      return { status: 'failed', reason, hasActed: undefined, runId: undefined, freedAfter: run.retries?.length ?? 0 };
    });
    if (counts && hasEnded(run)) await writeResults(store);
  }
}
