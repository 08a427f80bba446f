// The messages that the `system/*` modules send to the host.
import { z } from 'zod';
import { ChatKind } from '../contract/events.ts';
import { anyJson } from '../core/json-format.ts';
import type { Json } from '../core/json.ts';
import type { AgentEntry } from '../storage/agent-entries.ts';
import type { SessionValue } from '../storage/session.ts';

const kind = z.enum(['prompt', 'response']);
const text = z.string().optional();
const channel = { channel: z.string(), sessionID: text, requestID: text };

export const systemCall = z.discriminatedUnion('op', [
  z.object({ op: z.literal('session.get'), key: z.string() }),
  z.object({
    op: z.literal('session.set'),
    key: z.string(),
    value: z.union([z.string(), z.number(), z.boolean(), z.null()]).optional(),
  }),
  z.object({ op: z.enum(['session.size', 'session.clear', 'once.release']) }),
  z.object({ op: z.literal('once.find'), key: z.string() }),
  z.object({ op: z.enum(['credentials.base64', 'credentials.characters']), text: z.string() }),
  z.object({ op: z.literal('credentials.hmac'), options: anyJson }),
  z.object({ op: z.literal('agent.write'), kind, entry: anyJson }),
  z.object({
    op: z.literal('agent.read'),
    filter: z.object({
      kind,
      ...channel,
      agentID: text,
      fromUser: z.boolean().optional(),
      newestOnly: z.boolean().optional(),
    }),
  }),
  z.object({ op: z.literal('agent.consume'), filter: z.object({ kind, ...channel }) }),
  z.object({
    op: z.literal('agent.delete'),
    filter: z.object({ kind, ...channel, channel: text, agentID: z.string(), newestOnly: z.boolean() }),
  }),
  z.object({ op: z.literal('secrets.get'), name: z.string() }),
  z.object({ op: z.literal('dictionary.close'), flowId: z.string() }),
  z.object({ op: z.literal('dictionary.get'), flowId: z.string(), path: z.string() }),
  z.object({ op: z.literal('dictionary.load'), key: z.string() }),
  z.object({ op: z.literal('chat.file'), name: z.string(), base64: z.string() }),
]);
export type SystemCall = z.output<typeof systemCall>;

export interface SystemCallResults extends Record<SystemCall['op'], unknown> {
  'session.get': SessionValue | undefined;
  'session.size': number;
  'agent.write': AgentEntry;
  'agent.read': AgentEntry[];
  'agent.consume': AgentEntry[];
  /** Whether anything was deleted. */
  'agent.delete': boolean;
  /** The credential's placeholder. */
  'secrets.get': string | undefined;
  'dictionary.close': boolean;
  'dictionary.get': Json;
  'dictionary.load': Json;
  /** The path of the saved file. */
  'chat.file': string;
}

export const chatLine = z.object({
  kind: ChatKind,
  text: z.string(),
  details: z.partialRecord(
    z.enum([
      'files',
      'mainSessionId',
      'subSessionId',
      'agentName',
      'flowEntry',
      'current',
      'total',
      'isPartial',
      'status',
      'result',
      'duration',
    ]),
    anyJson,
  ),
});
export type ChatLine = z.output<typeof chatLine>;

export const httpRequest = z.object({
  url: z.string(),
  method: z.string(),
  headers: z.array(z.tuple([z.string(), z.string()])),
  body: z.union([z.object({ text: z.string() }), z.object({ base64: z.string() })]).optional(),
  timeoutMs: z.number().positive().optional(),
  responseType: z.enum(['text', 'bytes']),
});
export type HttpRequest = z.output<typeof httpRequest>;

export interface HttpResponse {
  status: number;
  headers: Record<string, string>;
  /** `refusal` says why the body cannot be given whole in the form that was asked for. */
  body: { text: string } | { base64: string } | { refusal: string };
}

export type HttpReply = { id: number } & ({ response: HttpResponse } | { thrown: { name: string; message: string } });
