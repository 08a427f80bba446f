// A run's prompts and responses. An entry never changes, except that consuming it sets `consumedBy`.
import { randomUUID } from 'node:crypto';
import type { Stored } from '../contract/stored-run.ts';
import { inParallel } from '../core/async.ts';
import { LimitError } from '../core/errors.ts';
import { jsonBytes, type Json } from '../core/json.ts';
import { formatBytes, limits } from '../core/limits.ts';
import type { Storage } from './ports.ts';
import { digest, exists, isNew, ordinal, Table, unsetOr } from './table.ts';
import type { Values } from './values.ts';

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
  channel: string;
  /** This applies only to the root channel. */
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
  const bytes = jsonBytes(entry);
  if (bytes > limits.agentEntryBytes) {
    const sizes = `${formatBytes(bytes)}, over the limit of ${formatBytes(limits.agentEntryBytes)}`;
    throw new LimitError(`The ${kind} takes ${sizes}. Keep large data in a file.`);
  }
  const { agentID, channel = rootChannel, timestamp, sessionID, requestID, role, agentChat } = entry;
  const microseconds = Math.round((performance.timeOrigin + performance.now()) * 1000);
  const order = `${ordinal(Math.floor(timestamp))}#${fixedOrder ?? `${microseconds}#${randomUUID()}`}`;
  const labels = {
    order,
    bytes,
    session: digest(sessionID),
    request: digest(requestID),
    agent: digest(agentID),
    fromUser: role === 'user' && agentChat === true,
  };
  return { ...labels, entry, sort: prefixOf({ kind, channel, agentID }) + order };
}

export function matches({ sort, session, request, fromUser }: Draft | EntryItem, filter: EntryFilter): boolean {
  const fits = (wanted: string | undefined, found: string): boolean => wanted === undefined || digest(wanted) === found;
  return (
    sort.startsWith(prefixOf(filter)) &&
    fits(filter.sessionID, session) &&
    fits(filter.requestID, request) &&
    (fromUser || !filter.fromUser)
  );
}

/** The root channel's keys include the agent, so that finding one agent's newest entry reads no others. */
function prefixOf({ kind, channel, agentID }: Pick<EntryFilter, 'kind' | 'channel' | 'agentID'>): string {
  return `${kind}#${digest(channel)}#${channel === rootChannel && agentID !== undefined ? `${digest(agentID)}#` : ''}`;
}

export class AgentStore {
  readonly #table: Table<EntryItem>;
  /** An index of each agent's root prompts on all channels. Each item holds the key of an entry. */
  readonly #rootPrompts: Table<{ sort: string }>;
  readonly #values: Values;

  constructor({ records }: Storage, runId: string, values: Values) {
    this.#table = new Table(records, `agents#${runId}`);
    this.#rootPrompts = new Table(records, `agents#${runId}`);
    this.#values = values;
  }

  prepare(drafts: Draft[]): Promise<EntryItem[]> {
    return inParallel(drafts, async (draft) => ({ ...draft, entry: await this.#values.write(draft.entry) }));
  }

  /** This is safe to repeat, and does not restore entries that were consumed. */
  async publish(items: EntryItem[]): Promise<void> {
    await inParallel(items, async (item) => {
      const { sort, agent, order, fromUser } = item;
      await this.#table.put(sort, item, [isNew]);
      if (fromUser && sort.startsWith('prompt#'))
        await this.#rootPrompts.put(`root-prompt#${agent}#${order}`, { sort });
    });
  }

  async newestRootPrompt(agentID: string): Promise<AgentEntry | undefined> {
    for await (const { item } of this.#rootPrompts.scan(`root-prompt#${digest(agentID)}#`, { descending: true })) {
      const found = await this.#table.get(item.sort);
      if (found && !found.consumedBy) return this.#values.read(found.entry);
    }
    return undefined;
  }

  /** Returns the matching entries, newest first. `drafts` are the caller's uncommitted entries. */
  async read(filter: EntryFilter, drafts: Draft[] = []): Promise<AgentEntry[]> {
    const ownDrafts = drafts.filter((draft) => matches(draft, filter));
    const entries = await this.#entriesOf([...(await this.#find(filter)), ...ownDrafts]);
    return filter.newestOnly ? entries.slice(0, 1) : entries;
  }

  /** Marks the matching entries as consumed, and returns them together with `drafts`, newest first. */
  async consume(filter: EntryFilter, drafts: Draft[]): Promise<AgentEntry[]> {
    const consumedBy = randomUUID();
    const taken = await inParallel(await this.#find(filter), ({ sort }) =>
      this.#table.update(sort, { set: { consumedBy } }, [exists, unsetOr('consumedBy', consumedBy)]),
    );
    return this.#entriesOf([...taken.filter((item) => item !== undefined), ...drafts]);
  }

  clear(): Promise<void> {
    return this.#table.clear();
  }

  async #find(filter: EntryFilter): Promise<EntryItem[]> {
    const found: EntryItem[] = [];
    let bytes = 0;
    for await (const { item } of this.#table.scan(prefixOf(filter), { descending: true })) {
      if (item.consumedBy || !matches(item, filter)) continue;
      if ((bytes += item.bytes) > limits.messageBytes) {
        throw new LimitError(
          `These ${filter.kind}s exceed the ${formatBytes(limits.messageBytes)} that one read can return. Consume them sooner.`,
        );
      }
      found.push(item);
      if (filter.newestOnly) break;
    }
    return found;
  }

  #entriesOf(found: (Draft | EntryItem)[]): Promise<AgentEntry[]> {
    const newestFirst = found.toSorted((a, b) => (a.order < b.order ? 1 : -1));
    return inParallel(newestFirst, async ({ entry }) => ('agentID' in entry ? entry : this.#values.read(entry)));
  }
}
