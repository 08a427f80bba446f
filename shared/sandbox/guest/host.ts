// The guest's side of the boundary. Nothing here protects the host, which checks every message itself.
import type { CallResults, Call, Outcome, Post, Reply, Send, Utility } from '../messages.ts';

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

export function utility(request: Utility): string {
  const { value, error } = parse(send('utility', stringify(request)) ?? '{}') as { value: string; error?: Error };
  if (!error) return value;
  throw Object.assign(new (error.name === 'RangeError' ? RangeError : TypeError)(error.message), error);
}

/** This many bytes fit in one message as base64. */
export const chunkBytes = 3 << 20;
