import type { ReactNode } from 'react';
import type { ItemCounts, ItemStatus, RunSummary } from '../../shared/client/index.ts';

export const itemTones: Record<ItemStatus, string> = {
  done: 'good',
  skipped: 'script',
  rejected: 'model',
  failed: 'bad',
  unknown: 'warn',
  pending: 'plain',
  rehearsed: 'busy',
};
export const itemStatuses = Object.keys(itemTones) as ItemStatus[];

export function hasOpenItems(counts: ItemCounts | undefined): boolean {
  return counts !== undefined && counts.failed + counts.unknown + counts.pending > 0;
}

/** A run can reach its end with items left open, and "success" would then mislead. */
export function outcomeOf({ outcome, items }: RunSummary): string | null {
  return outcome === 'success' && hasOpenItems(items) ? null : outcome;
}

export function ItemBadge({ status }: { status: ItemStatus }): ReactNode {
  return <span className={`badge ${status === 'rehearsed' ? '' : 'dot'} ${itemTones[status]}`}>{status}</span>;
}

export function CountBadges({ counts }: { counts: ItemCounts }): ReactNode {
  if (counts.total === 0) return <span className="badge plain">no items</span>;
  return itemStatuses
    .filter((status) => counts[status])
    .map((status) => (
      <span key={status} className={`badge ${itemTones[status]}`}>
        {counts[status]?.toLocaleString()} {status}
      </span>
    ));
}

/** The numbers are always beside it, so a screen reader skips it. */
export function CountBar({ counts }: { counts: ItemCounts }): ReactNode {
  return (
    <div className="count-bar" aria-hidden>
      {itemStatuses
        .filter((status) => counts[status])
        .map((status) => (
          <span key={status} className={itemTones[status]} style={{ flexGrow: counts[status] }} />
        ))}
    </div>
  );
}
