import { useEffect, useState } from 'react';
import type { Screen } from '../../shared/client/index.ts';
import { api, retryMs } from '../connection.ts';
import { delay } from './delay.ts';
import { useTabVisible } from './use-tab-visible.ts';

/** The least time between two requests. It keeps one holder and a few watchers under the API's rate limit. */
const [holderGapMs, watcherGapMs] = [80, 250];

export interface WatchedScreen {
  /** The newest screen. It stays when the flow has stopped publishing, and `isLive` is then false. */
  screen: Screen | null;
  isLive: boolean;
  isHeldByAnother: boolean;
  error: unknown;
}

/** Follows a flow's page while this tab is visible. The caller's key must change with the flow. */
export function useScreen(runId: string, flow: string, isHolder = false): WatchedScreen {
  const isVisible = useTabVisible();
  const [watched, setWatched] = useState<WatchedScreen>({
    screen: null,
    isLive: false,
    isHeldByAnother: false,
    error: null,
  });

  useEffect(() => {
    if (!isVisible) return undefined;
    const stop = new AbortController();
    const change = (changes: Partial<WatchedScreen>): void => {
      if (!stop.signal.aborted) setWatched((last) => ({ ...last, ...changes }));
    };
    const follow = async (): Promise<void> => {
      for (let after: string | undefined; !stop.signal.aborted;) {
        const startedAt = performance.now();
        try {
          const { screen, isHeld } = await api(stop.signal).screen(runId, flow, after);
          change({ ...(screen && { screen }), isLive: !!screen, isHeldByAnother: isHeld && !isHolder, error: null });
          after = screen?.revision ?? '';
          await delay(isHolder ? holderGapMs : watcherGapMs, startedAt);
        } catch (error) {
          change({ isLive: false, error });
          after = undefined;
          await delay(retryMs);
        }
      }
    };
    void follow();
    return () => stop.abort();
  }, [runId, flow, isHolder, isVisible]);
  return { ...watched, isHeldByAnother: watched.isHeldByAnother && !isHolder };
}
