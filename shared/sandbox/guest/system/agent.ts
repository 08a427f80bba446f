import type { Json } from '../../../core/json.ts';
import type { AgentEntry, EntryFilter, EntryKind } from '../../../storage/agent-entries.ts';
import { call } from '../host.ts';
import { checkPlainData } from '../plain-data.ts';
import { toText } from './arguments.ts';

type Ids = { sessionID?: unknown; requestID?: unknown } | null;

function entriesOf(kind: EntryKind, agentID: unknown, filter: Partial<EntryFilter> = {}): AgentEntry[] {
  return call({ op: 'agent.read', filter: { ...filter, kind, channel: 'root', agentID: toText(agentID, 'agentID') } });
}

function newest(kind: EntryKind, agentID: unknown, filter: Partial<EntryFilter> = {}): AgentEntry | null {
  return entriesOf(kind, agentID, { ...filter, newestOnly: true })[0] ?? null;
}

function onChannel(op: 'agent.read' | 'agent.consume', kind: EntryKind): (channel: unknown, ids?: Ids) => AgentEntry[] {
  return (channel, ids) => call({ op, filter: { kind, channel: toText(channel, 'channel'), ...idsOf(ids) } });
}

function idsOf(ids?: Ids): Pick<EntryFilter, 'sessionID' | 'requestID'> {
  const [sessionID, requestID] = (['sessionID', 'requestID'] as const).map((id) =>
    ids?.[id] === undefined ? undefined : toText(ids[id], id),
  );
  return { sessionID, requestID };
}

function write(kind: EntryKind, entry: unknown): AgentEntry {
  checkPlainData(entry, `The ${kind}`);
  return call({ op: 'agent.write', kind, entry: (entry ?? null) as Json });
}

/** Returns an Error for an invalid payload. It also logs a warning, because a script may ignore the result. */
function setAgentPrompt(agentID: unknown, payload?: object): AgentEntry | Error {
  try {
    return write('prompt', { ...payload, agentID });
  } catch (error) {
    if (!(error instanceof Error) || error.name !== 'TypeError') throw error;
    console.warn(`No prompt was stored. ${error.message}`);
    return error;
  }
}

function deleteNewest(kind: EntryKind): (agentID: unknown, where?: Ids & { channel?: unknown }) => boolean {
  return (agentID, where) => {
    const channel = toText(where?.channel ?? 'root', 'channel');
    const filter = { kind, channel, agentID: toText(agentID, 'agentID'), ...idsOf(where), newestOnly: true };
    return call({ op: 'agent.delete', filter });
  };
}

function deleteAll(kind: EntryKind): (agentID: unknown) => number {
  return (agentID) =>
    Number(call({ op: 'agent.delete', filter: { kind, agentID: toText(agentID, 'agentID'), newestOnly: false } }));
}

const consumeChannelPrompts = onChannel('agent.consume', 'prompt');
const consumeChannelResponses = onChannel('agent.consume', 'response');
const session = (id: unknown): Partial<EntryFilter> => ({ sessionID: toText(id, 'sessionID') });
const request = (id: unknown): Partial<EntryFilter> => ({ requestID: toText(id, 'requestID') });

export const agent = {
  getAgentLastResponse: (agentID: unknown) => newest('response', agentID),
  getAgentLastResponses: (agentID: unknown) => entriesOf('response', agentID),
  getAgentLastResponseByRequestId: (agentID: unknown, requestID: unknown) =>
    newest('response', agentID, request(requestID)),
  getAgentLastResponseBySessionId: (agentID: unknown, sessionID: unknown) =>
    newest('response', agentID, session(sessionID)),
  getAgentResponseBySessionRequestIds: (agentID: unknown, sessionID: unknown, requestID: unknown) =>
    newest('response', agentID, { ...session(sessionID), ...request(requestID) }),
  setAgentResponse: (response: unknown): void => void write('response', response),

  setAgentPrompt,
  setRootAgentPrompt: (agentID: unknown, payload?: object) =>
    setAgentPrompt(agentID, { ...payload, role: 'user', agentChat: true }),
  getRootAgentPrompt: (agentID: unknown) => newest('prompt', agentID, { fromUser: true }),
  getAgentLastPrompt: (agentID: unknown) => newest('prompt', agentID),

  getChannelPrompts: onChannel('agent.read', 'prompt'),
  getChannelResponses: onChannel('agent.read', 'response'),
  consumeChannelPrompts,
  consumeChannelResponses,
  deleteAgentPrompt: deleteNewest('prompt'),
  deleteAgentResponse: deleteNewest('response'),
  deleteAgentPrompts: deleteAll('prompt'),
  deleteAgentResponses: deleteAll('response'),
  deleteChannel: (channel: unknown, ids?: Ids) =>
    consumeChannelPrompts(channel, ids).length + consumeChannelResponses(channel, ids).length,
};
