import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { useEffect, useRef } from 'react';
import type { Run } from '../../shared/client/index.ts';
import { mayPass, queryClient, retryMs } from '../connection.ts';
import { queries } from '../queries.ts';
import { toEventLog, type EventLog } from './event-log.ts';

const [throttleMs, fastPollMs, slowPollMs] = [400, 800, 5000];

/**
 * Follows a run's events, and reloads its record when they show that it has changed. A large batch has a great many
 * events, so a view that shows none says so with `needsEvents`, and the record is then polled.
 */
export function useLiveRun(
  id: string,
  needsEvents: (run: Run) => boolean,
): { query: UseQueryResult<Run>; log: EventLog } {
  const lastChangeAt = useRef(0);
  const query = useQuery({
    ...queries.run(id),
    // The status is written just after its event, so an active run is also polled, and faster after an event.
    refetchInterval: ({ state: { data, error } }) => {
      if (error) return mayPass(error) && retryMs;
      // Someone else may resume, retry or settle a run that has gone wrong.
      if (data?.ok !== null) return data?.ok === false && slowPollMs;
      return data.items || Date.now() - lastChangeAt.current < slowPollMs ? fastPollMs : slowPollMs;
    },
  });
  const { data: run, refetch } = query;
  const isFollowing = run !== undefined && needsEvents(run);
  const { data: log = toEventLog([]), refetch: refetchEvents } = useQuery({
    ...queries.events(id),
    select: toEventLog,
    enabled: isFollowing,
  });
  const [isActive, endedAt] = [run?.ok === null, run?.endedAt];

  // The event stream ends with the run, so a resumed run needs a new one. It may have ended again between two polls.
  useEffect(() => {
    void (isFollowing ? refetchEvents() : queryClient.cancelQueries(queries.events(id)));
  }, [id, endedAt, isFollowing, refetchEvents]);
  useEffect(() => {
    if (!isActive || log.recordChanges === 0) return undefined;
    const reload = (): void => {
      lastChangeAt.current = Date.now();
      void refetch();
    };
    const timer = setTimeout(reload, Math.max(lastChangeAt.current + throttleMs - Date.now(), 0));
    return () => clearTimeout(timer);
  }, [isActive, log.recordChanges, refetch]);
  return { query, log };
}
