// How long a flow that waits keeps its page.
import type { Clock } from '../../core/clock.ts';
import type { Waiting } from '../../storage/flow-items.ts';

interface PageKeeper {
  clock: Clock;
  pageEndsAt: () => number;
}

/** A wait that is of no use without its page. It ends when the page can no longer be kept, if that comes first. */
export function keepingPage({ clock, pageEndsAt }: PageKeeper, ms: number, keepPageMs = ms): Waiting {
  const since = clock.now();
  const until = Math.min(since + Math.min(ms, keepPageMs), pageEndsAt());
  return { since, until, keepPageMs: until - since };
}
