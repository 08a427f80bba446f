import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import type { RecordingBody, RecordingDraft, RecordingPlan } from '../../shared/client/index.ts';
import { api } from '../connection.ts';
import type { Hold } from '../live/use-hold.ts';

const pollMs = 400;

export type NodePlan = NonNullable<RecordingPlan['nodes']>[string];

export interface Recording {
  plan: RecordingPlan;
  query: UseQueryResult<RecordingDraft>;
  change: (changes: (plan: RecordingPlan) => RecordingPlan) => void;
  changeNode: (from: number, changes: NodePlan) => void;
  /** Completes the newest step, and returns a request that waits for that. */
  checkpoint: () => Promise<RecordingBody>;
  /** The draft with every step up to now. */
  complete: () => Promise<RecordingDraft>;
}

/** The server has the steps. This tab has the person's decisions, and keeps them across a reload. */
export function useRecording(runId: string, questionId: string, hold: Hold, isPolled: boolean): Recording {
  const storageKey = `recording ${questionId}`;
  const [plan, setPlan] = useState(() => JSON.parse(sessionStorage.getItem(storageKey) ?? '{}') as RecordingPlan);
  useEffect(() => sessionStorage.setItem(storageKey, JSON.stringify(plan)), [storageKey, plan]);
  const { isMine, send } = hold;
  useEffect(() => {
    if (isMine) send({ type: 'record', checkpoint: '' });
  }, [isMine, send]);

  const query = useQuery({
    queryKey: ['recording', questionId, plan],
    queryFn: ({ signal }) => api(signal).draftRecording(runId, { questionId, plan }),
    placeholderData: (last) => last,
    structuralSharing: true,
    refetchInterval: pollMs,
    refetchIntervalInBackground: false,
    enabled: isPolled,
  });
  const checkpoint = async (): Promise<RecordingBody> => {
    const body = { questionId, plan, checkpoint: crypto.randomUUID() };
    send({ type: 'record', checkpoint: body.checkpoint });
    await hold.flush();
    return body;
  };
  return {
    plan,
    query,
    checkpoint,
    complete: async () => api().draftRecording(runId, await checkpoint()),
    change: setPlan,
    changeNode: (from, changes) =>
      setPlan((last) => ({
        ...last,
        nodes: { ...last.nodes, [from]: { ...last.nodes?.[from], isJoined: false, ...changes } },
      })),
  };
}
