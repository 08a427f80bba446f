// A run's prompts and responses. An entry never changes, except that consuming it sets `consumedBy`.
import { randomUUID } from 'node:crypto';
import { inParallel } from '../core/async.ts';
import { LimitError } from '../core/errors.ts';
import { formatBytes, limits } from '../core/limits.ts';
import { matches, prefixOf, type AgentEntry, type Draft, type EntryFilter, type EntryItem } from './agent-entries.ts';
import { Chat, chatPrefix } from './chats.ts';
import type { Storage } from './ports.ts';
import { digest, exists, isNew, Table, unsetOr } from './table.ts';
import type { Values } from './values.ts';

export class AgentStore {
  readonly #table: Table<EntryItem>;
  /** An index of each agent's root prompts on all channels. Each item holds the key of an entry. */
  readonly #rootPrompts: Table<{ sort: string; session?: string }>;
  readonly #values: Values;
  readonly #storage: Storage;
  readonly #runId: string;

  constructor(storage: Storage, runId: string, values: Values) {
    const { records } = storage;
    this.#storage = storage;
    this.#runId = runId;
    this.#table = new Table(records, `agents#${runId}`);
    this.#rootPrompts = new Table(records, `agents#${runId}`);
    this.#values = values;
  }

  chat(id: string): Chat {
    return new Chat(this.#storage, id);
  }

  prepare(drafts: Draft[]): Promise<EntryItem[]> {
    return inParallel(drafts, async (draft) => ({ ...draft, entry: await this.#values.write(draft.entry) }));
  }

  /** This is safe to repeat, and does not restore entries that were consumed. */
  async publish(items: EntryItem[]): Promise<void> {
    await inParallel(items, async (item) => {
      const { sort, agent, order, session, fromUser, link, entry } = item;
      await this.#table.put(sort, item, [isNew]);
      if (fromUser && sort.startsWith('prompt#'))
        await this.#rootPrompts.put(`root-prompt#${agent}#${order}`, { sort, session });
      if (link) await this.chat(link.chat).link(link.key, { run: this.#runId, entry });
    });
  }

  /** With a `sessionID`, that session's newest comes before any other. `key` tells one prompt from another. */
  async newestRootPrompt(agentID: string, sessionID?: string): Promise<{ key: string; entry: AgentEntry } | undefined> {
    for await (const { item } of this.#rootPrompts.scan(`root-prompt#${digest(agentID)}#`, { descending: true })) {
      if (sessionID !== undefined && item.session !== digest(sessionID)) continue;
      const found = await this.#table.get(item.sort);
      if (found && !found.consumedBy) return { key: item.sort, entry: await this.#values.read(found.entry) };
    }
    return sessionID === undefined ? undefined : this.newestRootPrompt(agentID);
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

  async clear(): Promise<void> {
    for await (const { item } of this.#table.scan(chatPrefix))
      if (item.link) await this.chat(item.link.chat).unlink(item.link.key);
    await this.#table.clear();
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
