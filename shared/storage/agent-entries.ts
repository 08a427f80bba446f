// The shape of a prompt or a response, its key, and the filters that find it.
import { randomUUID } from 'node:crypto';
import type { Stored } from '../contract/stored-run.ts';
import { LimitError } from '../core/errors.ts';
import { jsonBytes, type Json } from '../core/json.ts';
import { formatBytes, limits } from '../core/limits.ts';
import { digest, ordinal } from './table.ts';

export const rootChannel = 'root';
export type EntryKind = 'prompt' | 'response';

export interface AgentEntry {
  agentID: string;
  sessionID: string;
  requestID: string;
  timestamp: number;
  channel?: string;
  [field: string]: Json | undefined;
}

export interface EntryFilter {
  kind: EntryKind;
  /** If this is absent, entries on all channels match. */
  channel?: string | undefined;
  agentID?: string | undefined;
  sessionID?: string | undefined;
  requestID?: string | undefined;
  /** Matches only the prompts that a user wrote in the agent's chat. */
  fromUser?: boolean | undefined;
  newestOnly?: boolean | undefined;
}

/** The fields that filters use. They are stored beside the entry, so that only matching entries are read. */
interface Labels {
  /** Newer entries sort later. */
  order: string;
  session: string;
  request: string;
  fromUser: boolean;
  agent: string;
  bytes: number;
  link?: ChatLink;
}

/** Where a conversation lists the entry. */
export interface ChatLink {
  chat: string;
  key: string;
}

/** An entry that a step has written and not committed. */
export interface Draft extends Labels {
  sort: string;
  entry: AgentEntry;
}

/** An entry under its final key, ready to be published. */
export interface EntryItem extends Labels {
  sort: string;
  entry: Stored<AgentEntry>;
  consumedBy?: string;
}

/** Drafts with the same `fixedOrder` and timestamp get the same key, so they are stored as one entry. */
export function draftOf(kind: EntryKind, entry: AgentEntry, fixedOrder?: string): Draft {
  const labels = labelsOf(entry, fixedOrder);
  const { bytes, order } = labels;
  if (bytes > limits.agentEntryBytes) {
    const sizes = `${formatBytes(bytes)}, over the limit of ${formatBytes(limits.agentEntryBytes)}`;
    throw new LimitError(`The ${kind} takes ${sizes}. Keep large data in a file.`);
  }
  const { agentID, channel = rootChannel } = entry;
  return { ...labels, entry, sort: prefixOf({ kind, channel, agentID }) + order };
}

export function labelsOf(entry: AgentEntry, fixedOrder?: string): Labels {
  const { agentID, timestamp, sessionID, requestID, role, agentChat } = entry;
  const microseconds = Math.round((performance.timeOrigin + performance.now()) * 1000);
  const order = `${ordinal(Math.floor(timestamp))}#${fixedOrder ?? `${microseconds}#${randomUUID()}`}`;
  return {
    order,
    bytes: jsonBytes(entry),
    session: digest(sessionID),
    request: digest(requestID),
    agent: digest(agentID),
    fromUser: role === 'user' && agentChat === true,
  };
}

export function matches({ sort, agent, session, request, fromUser }: Draft | EntryItem, filter: EntryFilter): boolean {
  const fits = (wanted: string | undefined, found: string): boolean => wanted === undefined || digest(wanted) === found;
  return (
    sort.startsWith(prefixOf(filter)) &&
    fits(filter.agentID, agent) &&
    fits(filter.sessionID, session) &&
    fits(filter.requestID, request) &&
    (fromUser || !filter.fromUser)
  );
}

/** The root channel's keys include the agent, so that finding one agent's newest entry reads no others. */
export function prefixOf({ kind, channel, agentID }: Pick<EntryFilter, 'kind' | 'channel' | 'agentID'>): string {
  if (channel === undefined) return `${kind}#`;
  return `${kind}#${digest(channel)}#${channel === rootChannel && agentID !== undefined ? `${digest(agentID)}#` : ''}`;
}
