// The key, and what is known of the connection. Both belong to this tab.
import { useSyncExternalStore } from 'react';
import { ApiError, Client } from '../shared/client/index.ts';

export interface Session {
  key: string;
  isRefused: boolean;
  isOffline: boolean;
}

let session: Session = { key: sessionStorage.getItem('key') ?? '', isRefused: false, isOffline: false };
const listeners = new Set<() => void>();

function change(changes: Partial<Session>): void {
  if (Object.entries(changes).every(([name, value]) => session[name as keyof Session] === value)) return;
  session = { ...session, ...changes };
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useSession(): Session {
  return useSyncExternalStore(subscribe, () => session);
}

export function setKey(key: string): void {
  sessionStorage.setItem('key', key);
  change({ key, isRefused: false });
}

export function clientFor(key: string, signal?: AbortSignal): Client {
  return new Client({ url: new URL('.', location.href).href, key, signal, attempts: 2 });
}

/** Every call passes here, so that a refused key or a lost connection is said once, for the whole page. */
export async function withApi<T>(work: (client: Client) => Promise<T>, signal?: AbortSignal): Promise<T> {
  try {
    const result = await work(clientFor(session.key, signal));
    change({ isOffline: false });
    return result;
  } catch (error) {
    if (!signal?.aborted)
      change({
        isOffline: isOffline(error),
        ...(error instanceof ApiError && error.status === 401 && { isRefused: true }),
      });
    throw error;
  }
}

/** fetch has no other way to say so. */
export function isOffline(error: unknown): boolean {
  return error instanceof TypeError;
}

export function messageOf(error: unknown): string {
  if (isOffline(error)) return 'The server does not answer. Check that it is running, and try again.';
  return error instanceof Error ? error.message : String(error);
}
