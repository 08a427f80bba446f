import { useCallback, useEffect, useRef, useState } from 'react';
import type { Client } from '../shared/client/index.ts';
import { isOffline, useSession, withApi } from './session.ts';

export interface Loaded<T> {
  data: T | undefined;
  error: unknown;
  reload: () => void;
}

const retryMs = 3000;

/** Loads again when `id` changes, after a lost connection, and each `everyMs`. What it had stays on show meanwhile. */
export function useLoaded<T>(id: string, load: (client: Client) => Promise<T>, everyMs?: number): Loaded<T> {
  const { key } = useSession();
  const [state, setState] = useState<{ id: string; data?: T | undefined; error?: unknown }>({ id });
  const [round, setRound] = useState(0);
  const reload = useCallback(() => setRound((count) => count + 1), []);
  const latest = useRef(load);
  latest.current = load;

  useEffect(() => {
    const left = new AbortController();
    let timer: number | undefined;
    const settle = (result: { data: T } | { error: unknown }, againInMs: number | undefined): void => {
      if (left.signal.aborted) return;
      setState((old) => ({ id, data: old.id === id ? old.data : undefined, ...result }));
      if (againInMs) timer = window.setTimeout(reload, againInMs);
    };
    withApi(latest.current, left.signal).then(
      (data) => settle({ data }, everyMs),
      (error: unknown) => settle({ error }, isOffline(error) ? retryMs : everyMs),
    );
    return () => {
      left.abort();
      clearTimeout(timer);
    };
  }, [id, key, round, everyMs, reload]);

  return state.id === id
    ? { data: state.data, error: state.error, reload }
    : { data: undefined, error: undefined, reload };
}

export interface Action {
  isBusy: boolean;
  error: unknown;
  /** A second call while one is under way does nothing. */
  run: (work: (client: Client) => Promise<unknown>) => void;
}

export function useAction(): Action {
  const [state, setState] = useState<{ isBusy: boolean; error?: unknown }>({ isBusy: false });
  const isUnderWay = useRef(false);
  const run: Action['run'] = (work) => {
    if (isUnderWay.current) return;
    isUnderWay.current = true;
    setState({ isBusy: true });
    void withApi(work)
      .then(
        () => setState({ isBusy: false }),
        (error: unknown) => setState({ isBusy: false, error }),
      )
      .finally(() => (isUnderWay.current = false));
  };
  return { isBusy: state.isBusy, error: state.error, run };
}

const drafts = new Map<string, unknown>();

/** Typing that outlives its view, until the page is closed. Undefined discards it. */
export function useDraft<T>(id: string): [T | undefined, (draft: T | undefined) => void] {
  const [, setShown] = useState<unknown>();
  return [
    drafts.get(id) as T | undefined,
    (draft) => {
      drafts.set(id, draft);
      setShown({});
    },
  ];
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Stepwright`;
  }, [title]);
}
