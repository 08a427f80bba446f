import type { Storage } from './ports.ts';
import { Table } from './table.ts';

/** A flow's session in a remote browser. It is stored before the session starts, and deleted once that has ended. */
export interface RemoteSession {
  run: string;
  flow: string;
  /** The browser's name. Its address is never stored. */
  name: string;
  since: number;
  /** Set while the flow waits for its turn, and nothing has been started for it. */
  isWaiting?: boolean | undefined;
  id?: string;
  expiresAt?: number | undefined;
  /** The context that holds the flow's tabs and cookies. */
  contextId?: string;
  /** Set when someone first tries to end it. No flow may use it from then on. */
  endingSince?: number;
}

/** The sessions of all runs, by their tokens. The sweep reads these instead of every run. */
export function remoteSessions({ records }: Storage): Table<RemoteSession> {
  return new Table(records, 'browser-sessions');
}

/** For each browser that serves one flow at a time, the session that had the last turn. The turn ends with it. */
export function browserTurns({ records }: Storage): Table<{ token: string }> {
  return new Table(records, 'browser-turns');
}
