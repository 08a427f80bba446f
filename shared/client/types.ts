import type { Question, StartBody } from './api-types.ts';

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
export type JsonObject = Record<string, Json>;

export interface Upload {
  name: string;
  content: Blob | Uint8Array | string;
}

export interface StartOptions extends Omit<StartBody, 'uploads'> {
  /** Files, or the ids that `upload` gave. To repeat a call under one `idempotencyKey`, pass ids. */
  uploads?: (Upload | string)[];
  /** The same key and options give the same run. Default: a new key for this call. */
  idempotencyKey?: string;
}

export interface WaitOptions {
  /** Answers each question. Without it, a run that asks is returned as `waiting`. */
  onQuestion?: (question: Question) => Json | Promise<Json>;
}

export interface ClientOptions {
  /** Without `/v1`. */
  url: string;
  key: string;
  /** How often a call that can be repeated is tried. Default: 8. */
  attempts?: number;
  /** Stops every call of this client. A run goes on. */
  signal?: AbortSignal;
}
