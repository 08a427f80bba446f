// The items of a run's batches, as the CLI, the API and the client show them.
import { z } from 'zod';
import { anyJson } from '../core/json-format.ts';
import { formatCount } from '../core/limits.ts';

export const ItemStatus = z.enum(['done', 'rejected', 'failed', 'unknown', 'skipped', 'pending', 'rehearsed']);
export type ItemStatus = z.infer<typeof ItemStatus>;

export const ItemCounts = z.object({
  total: z.int(),
  done: z.int(),
  rejected: z.int(),
  failed: z.int(),
  unknown: z.int(),
  skipped: z.int(),
  pending: z.int(),
  rehearsed: z.int().optional().describe('Only a rehearsal has such items. Nothing of them was sent.'),
});
export type ItemCounts = z.infer<typeof ItemCounts>;

export const Item = z.object({
  index: z.int().describe("The item's place among all items of the run, from 0."),
  node: z.string().describe('The batch node.'),
  line: z.int().describe("The row's number in its file, or the item's place in its list, from 1."),
  key: z.string().nullable(),
  status: ItemStatus,
  reason: z.string().nullable(),
  result: anyJson,
  attempts: z.int(),
  row: anyJson.describe('The variable item.'),
  runId: z.string().nullable().describe('The other run that sent this item.'),
});
export type Item = z.infer<typeof Item>;

/** What a person who has looked at the site says of an unknown item: it is there, or it is not. */
export const Settlement = z.enum(['done', 'free']);
export type Settlement = z.infer<typeof Settlement>;

export function countsOf(total: number, counted: Partial<Record<ItemStatus, number>> = {}): ItemCounts {
  const { done = 0, rejected = 0, failed = 0, unknown = 0, skipped = 0, rehearsed = 0 } = counted;
  const pending = Math.max(total - done - rejected - failed - unknown - skipped - rehearsed, 0);
  return { total, done, rejected, failed, unknown, skipped, pending, ...(rehearsed > 0 && { rehearsed }) };
}

/** A rejected item has had its answer, so it does not count. */
export function hasOpenItems({ failed, unknown, pending }: ItemCounts): boolean {
  return failed + unknown + pending > 0;
}

/** Such as "12 items: 10 done, 2 failed". */
export function describeCounts(counts: ItemCounts): string {
  const parts = ItemStatus.options.flatMap((status) =>
    counts[status] ? [`${formatCount(counts[status])} ${status}`] : [],
  );
  const total = `${formatCount(counts.total)} ${counts.total === 1 ? 'item' : 'items'}`;
  return parts.length > 0 ? `${total}: ${parts.join(', ')}` : total;
}
