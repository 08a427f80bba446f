import type { UseQueryResult } from '@tanstack/react-query';
import { useEffect, useRef } from 'react';
import type { Run } from '../../shared/client/index.ts';

const pollMs = 3000;

/** Reloads a query of items when the run's counts change, and now and then while the run is active. */
export function useLiveItems({ refetch }: Pick<UseQueryResult, 'refetch'>, { items, ok }: Run): void {
  const isActive = ok === null;
  const state = JSON.stringify([items, isActive]);
  const loaded = useRef(state);
  useEffect(() => {
    // A long search would never finish if each change started it again.
    const reload = (): void => void refetch({ cancelRefetch: !isActive });
    if (loaded.current !== state) reload();
    loaded.current = state;
    const timer = isActive ? setInterval(reload, pollMs) : undefined;
    return () => clearInterval(timer);
  }, [state, isActive, refetch]);
}
