// Conversations that go on from one run to the next. Each turn belongs to the run that made it, and is deleted with it.
import type { Stored } from '../contract/stored-run.ts';
import { inParallel } from '../core/async.ts';
import { labelsOf, type AgentEntry, type ChatLink, type Draft } from './agent-entries.ts';
import type { Storage } from './ports.ts';
import { digest, Table } from './table.ts';
import { MissingValueError, Values } from './values.ts';

export interface Turn {
  prompt: string;
  response: string;
  /** Newer turns sort later. */
  order: string;
}

export interface Summary {
  text: string;
  /** The order of the newest turn that it covers. */
  upTo: string;
}

type Ids = Pick<AgentEntry, 'agentID' | 'sessionID' | 'requestID'>;
type Link = { run: string; entry: Stored<AgentEntry> };

/** A run's own entries that are part of a conversation have keys with this prefix. */
export const chatPrefix = 'chat#';
const [turnPrefix, summaryPrefix] = ['turn#', 'summary#'];

export function chatIdOf(workflowId: string, sessionId: string, agent: string): string {
  return digest(JSON.stringify([workflowId, sessionId, agent]));
}

export function turnDraftOf(chat: string, ids: Ids, { prompt, response }: Omit<Turn, 'order'>): Draft {
  return linkedDraft(ids, { prompt, response }, (order) => ({ chat, key: turnPrefix + order }));
}

export function summaryDraftOf(chat: string, ids: Ids, { text, upTo }: Summary): Draft {
  return linkedDraft(ids, { response: text }, () => ({ chat, key: summaryPrefix + upTo }));
}

function linkedDraft({ agentID, requestID }: Ids, words: object, linkAt: (order: string) => ChatLink): Draft {
  const entry = { agentID, sessionID: '', requestID, timestamp: Date.now(), ...words };
  const labels = labelsOf(entry);
  return { ...labels, entry, sort: chatPrefix + labels.order, link: linkAt(labels.order) };
}

/** One agent's conversation: an index of entries, which their runs hold. */
export class Chat {
  readonly #storage: Storage;
  readonly #links: Table<Link>;

  constructor(storage: Storage, id: string) {
    this.#storage = storage;
    this.#links = new Table(storage.records, `chat#${id}`);
  }

  async link(key: string, link: Link): Promise<void> {
    await this.#links.put(key, link);
  }

  unlink(key: string): Promise<void> {
    return this.#links.delete(key);
  }

  async newestTurns(limit: number): Promise<Turn[]> {
    return this.#read(await this.#links.query({ prefix: turnPrefix, descending: true, limit }), turnPrefix);
  }

  /** Oldest first. */
  async turnsAfter(order: string, limit: number): Promise<Turn[]> {
    return this.#read(await this.#links.query({ from: `${turnPrefix}${order}!`, limit }), turnPrefix);
  }

  async summary(): Promise<Summary | undefined> {
    const rows = await this.#links.query({ prefix: summaryPrefix, descending: true, limit: 1 });
    const [newest] = await this.#read(rows, summaryPrefix);
    return newest && { text: newest.response, upTo: newest.order };
  }

  async #read(rows: { sort: string; item: Link }[], prefix: string): Promise<Turn[]> {
    const turns = await inParallel(rows, async ({ sort, item }) => {
      try {
        const { prompt = '', response } = await new Values(this.#storage, item.run).read(item.entry);
        return [{ prompt, response, order: sort.slice(prefix.length) } as Turn];
      } catch (error) {
        // Its run is being deleted.
        if (error instanceof MissingValueError) return [];
        throw error;
      }
    });
    return turns.flat();
  }
}
