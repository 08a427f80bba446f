// Holds this tab's API key, the state of its connection, and the query client that keeps that state up to date.
import { MutationCache, QueryCache, QueryClient } from '@tanstack/react-query';
import { useSyncExternalStore } from 'react';
import { ApiError, Client } from '../shared/client/index.ts';

let connection = { key: sessionStorage.getItem('key') ?? '', isKeyRejected: false, isOffline: false };
const listeners = new Set<() => void>();

function update(changes: Partial<typeof connection>): void {
  if (Object.entries(changes).every(([name, value]) => connection[name as keyof typeof changes] === value)) return;
  connection = { ...connection, ...changes };
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useConnection(): typeof connection {
  return useSyncExternalStore(subscribe, () => connection);
}

/** Every query and mutation reports here, so a rejected key or a lost connection is shown once for the whole page. */
function onSettled(_data: unknown, error: unknown): void {
  update({ isOffline: isOffline(error), isKeyRejected: connection.isKeyRejected || isUnauthorized(error) });
}

export const retryMs = 3000;

/** What the person has typed or chosen and not sent. It lasts until they sign out or close the page. */
export const drafts = new Map<string, unknown>();

export const queryClient = new QueryClient({
  queryCache: new QueryCache({ onSettled }),
  mutationCache: new MutationCache({ onSettled }),
  defaultOptions: {
    queries: {
      // A request is sent even if the browser reports no network, since the server may be on this machine.
      networkMode: 'always',
      // An error shows at once. Only one that may pass is retried, by polling.
      retry: false,
      refetchInterval: ({ state }) => mayPass(state.error) && retryMs,
      refetchIntervalInBackground: true,
      refetchOnWindowFocus: false,
      // Data is dropped with its view, so a view never opens on an old status or an expired file address.
      gcTime: 0,
      // Comparing each response with the last one is slow for a long run.
      structuralSharing: false,
    },
    // A mutation fails at once when offline. Queued or retried, it could start or answer a run late or twice.
    mutations: { networkMode: 'always', retry: false },
  },
});

/** An empty key signs out. */
export function setKey(key: string): void {
  sessionStorage.setItem('key', key);
  update({ key, isKeyRejected: false });
  // A request that still carries the old key must not get the new one reported as rejected.
  void queryClient.cancelQueries();
  if (key) return void queryClient.invalidateQueries();
  queryClient.clear();
  drafts.clear();
}

export function api(signal?: AbortSignal, key = connection.key): Client {
  return new Client({ url: new URL('.', location.href).href, key, signal, attempts: 2 });
}

/** `fetch` reports a network failure as a TypeError. */
export function isOffline(error: unknown): boolean {
  return error instanceof TypeError;
}

/** The connection is lost, or the server is busy or in trouble. */
export function mayPass(error: unknown): boolean {
  return isOffline(error) || (error instanceof ApiError && (error.status === 429 || error.status >= 500));
}

export function isUnauthorized(error: unknown): boolean {
  return error instanceof ApiError && error.status === 401;
}

export function messageOf(error: unknown): string {
  if (isOffline(error)) return 'The server does not answer. Check that it is running, and try again.';
  return error instanceof Error ? error.message : String(error);
}
