// The guest's side of the boundary. Nothing here protects the host, which checks every message itself.
import type { CallResults, Call, Outcome, Post, Reply, Send, SlowUtility, Utility, UtilityReply } from '../messages.ts';

// These are captured before the script runs, because it may replace them.
const { parse, stringify } = JSON;
let send: Send;

export function connect(sendToHost: Send): void {
  send = sendToHost;
}

export function post(message: Post): void {
  send('post', stringify(message));
}

export function finish(outcome: Outcome): void {
  send('outcome', stringify(outcome));
}

export class HostError extends Error {
  readonly code: string;
  readonly hint: string | undefined;

  constructor({ code, hint }: { code: string; hint?: string | undefined }) {
    super(code);
    this.code = code;
    this.hint = hint;
  }
}

export function call<C extends Call>(request: C): CallResults[C['op']] {
  const reply = parse(send('call', stringify(request)) ?? '') as Reply;
  if ('error' in reply) throw new HostError(reply.error);
  if ('thrown' in reply) throw Object.assign(new Error(), reply.thrown);
  return reply.value as CallResults[C['op']];
}

function valueOf({ value, error }: UtilityReply): unknown {
  if (!error) return value;
  const { name, message, code, isDomException } = error;
  if (isDomException) throw new DOMException(message, name);
  const Class = name === 'RangeError' ? RangeError : name === 'TypeError' ? TypeError : Error;
  throw Object.assign(new Class(message), code && { code });
}

export function jsonUtility(request: Utility): unknown {
  return valueOf(parse(send('utility', stringify(request)) ?? '{}') as UtilityReply);
}

export function utility(request: Utility): string {
  return jsonUtility(request) as string;
}

const waiting = new Map<number, (reply: UtilityReply) => void>();
let lastId = 0;

export async function slowUtility(request: SlowUtility): Promise<unknown> {
  const id = ++lastId;
  utility({ ...request, id });
  return valueOf(await new Promise((resolve) => waiting.set(id, resolve)));
}

export function receiveUtilityReply(reply: UtilityReply & { id: number }): void {
  waiting.get(reply.id)?.(reply);
  waiting.delete(reply.id);
}

/** This many bytes fit in one message as base64. */
export const chunkBytes = 3 << 20;
