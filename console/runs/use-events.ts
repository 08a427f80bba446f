import { useEffect, useState } from 'react';
import { ApiError, type Client, type RunEvent, type Step } from '../../shared/client/index.ts';
import { useSession, withApi } from '../session.ts';

/** A run's events, each under the step of the root flow in which it happened. */
export interface Story {
  byStep: Map<number, RunEvent[]>;
  /** The root flow's newest step to have begun. */
  newest: { step: number; node: string } | undefined;
  /** The steps of branches, which the record does not list. */
  branchSteps: Step[];
  /** Counts the events after which the record is another. */
  changes: number;
}

const [showEveryMs, retryMs] = [150, 3000];

/** Follows them until the run ends, and again when `round` changes. */
export function useEvents(id: string, round: unknown): Story {
  const { key } = useSession();
  const [told] = useState<{ after: number; story: Story }>(() => ({
    after: 0,
    story: { byStep: new Map(), newest: undefined, branchSteps: [], changes: 0 },
  }));
  const [shown, setShown] = useState(told.story);

  useEffect(() => {
    const left = new AbortController();
    const timer = setInterval(() => setShown(told.story), showEveryMs);
    const follow = async (client: Client): Promise<void> => {
      for await (const event of client.events(id, { after: told.after })) {
        if (left.signal.aborted) return;
        told.after = event.seq;
        told.story = withEvent(told.story, event);
      }
      setShown(told.story);
    };
    const keepFollowing = (): void => {
      withApi(follow, left.signal).catch((error: unknown) => {
        const isLasting = error instanceof ApiError && error.status < 429;
        if (!left.signal.aborted && !isLasting) setTimeout(keepFollowing, retryMs);
      });
    };
    keepFollowing();
    return () => {
      left.abort();
      clearInterval(timer);
    };
  }, [id, key, round, told]);
  return shown;
}

/** The collections are shared with the story before, since a long run has many events. */
function withEvent(story: Story, event: RunEvent): Story {
  const { type, flow, step, node } = event;
  const newest =
    type === 'step.started' && flow === undefined ? { step: Number(step), node: node ?? '' } : story.newest;
  const events = story.byStep.get(newest?.step ?? 0) ?? [];
  events.push(event);
  story.byStep.set(newest?.step ?? 0, events);
  if (flow !== undefined && endsAStep(event)) story.branchSteps.push(event as unknown as Step);
  return { ...story, newest, changes: story.changes + Number(/^(run|step|browser\.download|chat\.files)/.test(type)) };
}

export function endsAStep({ type }: RunEvent): boolean {
  return type === 'step.completed' || type === 'step.failed';
}
