// The host's side of `system/agent`.
import { z } from 'zod';
import { label } from '../contract/nodes/formats.ts';
import { safeParse } from '../core/safe-parse.ts';
import { LimitError } from '../core/errors.ts';
import type { Json } from '../core/json.ts';
import { formatCount, limits } from '../core/limits.ts';
import {
  draftOf,
  matches,
  type AgentEntry,
  type Draft,
  type EntryFilter,
  type EntryKind,
} from '../storage/agent-entries.ts';
import type { AgentStore } from '../storage/agents.ts';

const text = z.string('must be text');
const common = { agentID: label, sessionID: label.optional(), requestID: label.optional(), channel: label.optional() };
const schemas = {
  prompt: z.looseObject({ ...common, prompt: text, role: text.default('user') }, 'must be an object'),
  response: z.looseObject(
    {
      ...common,
      response: text,
      agentName: text.optional(),
      timestamp: z.number('must be milliseconds since 1970').min(0).max(1e14).optional(),
    },
    'must be an object',
  ),
};

/** One step's view of the prompts and responses: the stored ones, plus its own writes, which commit with the step. */
export class AgentCalls {
  drafts: Draft[] = [];
  readonly #store: AgentStore;
  readonly #ids: { sessionID: string; requestID: string };

  constructor(store: AgentStore, { sessionID, requestID }: { sessionID: string; requestID: string }) {
    this.#store = store;
    this.#ids = { sessionID, requestID };
  }

  write(kind: EntryKind, input: Json): AgentEntry {
    const { data, error } = safeParse(schemas[kind], input);
    if (!data) {
      const problems = error.issues.map(({ path, message }) => `${[kind, ...path].join('.')} ${message}`);
      throw new TypeError(`${problems.join('; ')}.`);
    }
    if (this.drafts.length >= limits.agentWrites) {
      throw new LimitError(
        `One step can write ${formatCount(limits.agentWrites)} prompts and responses. Spread them over more steps.`,
      );
    }
    const timestamp = Date.now();
    const entry = (
      kind === 'prompt'
        ? { ...this.#ids, ...data, timestamp }
        : { ...this.#ids, agentName: data.agentID, timestamp, ...data }
    ) as AgentEntry;
    this.drafts.push(draftOf(kind, entry));
    return entry;
  }

  read(filter: EntryFilter): Promise<AgentEntry[]> {
    return this.#store.read(filter, this.drafts);
  }

  async consume(filter: EntryFilter): Promise<AgentEntry[]> {
    const ownDrafts = this.drafts.filter((draft) => matches(draft, filter));
    const taken = await this.#store.consume(filter, ownDrafts);
    this.drafts = this.drafts.filter((draft) => !matches(draft, filter));
    return taken;
  }
}
