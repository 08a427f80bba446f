import { keepPreviousData, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import type { Run, StepEvidence } from '../../shared/client/index.ts';
import { api, mayPass, retryMs } from '../connection.ts';

const [stepsEachWay, reloadWithin, pollMs] = [25, 8, 2000];

/** Some steps in a row, oldest first. A run can have far more than a page should load. */
export interface NearbySteps {
  steps: StepEvidence[];
  hasEarlier: boolean;
  hasLater: boolean;
}

/** `at` is a step's id, `first` or `last`. Returns -1 if that step is not among those loaded. */
export function indexOf(at: string, { steps, hasEarlier, hasLater }: NearbySteps): number {
  if (at === 'first') return hasEarlier ? -1 : 0;
  if (at === 'last') return hasLater ? -1 : steps.length - 1;
  return steps.findIndex(({ id }) => id === at);
}

/** Loads the steps around `at`, and loads others when `at` comes near their edge. */
export function useNearbySteps(run: Run, item: number | undefined, at: string): UseQueryResult<NearbySteps> {
  const [middle, setMiddle] = useState(at);
  const isActive = run.ok === null;
  const query = useQuery({
    queryKey: ['run', run.id, 'evidence', item, middle],
    queryFn: ({ signal }) => loadAround(run.id, item, middle, signal),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.error ? mayPass(state.error) && retryMs : isActive && pollMs),
  });
  const { data, isPlaceholderData, refetch } = query;
  if (data && !isPlaceholderData && middle !== at && isNearTheEdge(indexOf(at, data), data)) setMiddle(at);
  // The last steps are stored after the last poll.
  useEffect(() => (isActive ? () => void refetch() : undefined), [isActive, refetch]);
  return query;
}

function isNearTheEdge(index: number, { steps, hasEarlier, hasLater }: NearbySteps): boolean {
  return index < 0 || (hasEarlier && index < reloadWithin) || (hasLater && index >= steps.length - reloadWithin);
}

async function loadAround(
  id: string,
  item: number | undefined,
  middle: string,
  signal: AbortSignal,
): Promise<NearbySteps> {
  const from = middle === 'first' || middle === 'last' ? undefined : middle;
  const load = async (order: 'oldest' | 'newest'): Promise<StepEvidence[]> => {
    const steps: StepEvidence[] = [];
    for await (const step of api(signal).evidence(id, { item, order, from, limit: stepsEachWay }))
      if (steps.push(step) === stepsEachWay) break;
    return steps;
  };
  const [earlier, later] = await Promise.all([
    middle === 'first' ? [] : load('newest'),
    middle === 'last' ? [] : load('oldest'),
  ]);
  return {
    steps: [...earlier.filter((step) => step.id !== later[0]?.id).reverse(), ...later],
    hasEarlier: earlier.length === stepsEachWay,
    hasLater: later.length === stepsEachWay,
  };
}
