import type { ItemStatus, Question, StartBody, Status } from './api-types.ts';

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
export type JsonObject = Record<string, Json>;

export interface Upload {
  name: string;
  content: Blob | Uint8Array | string;
}

export interface StartOptions extends Omit<StartBody, 'uploads'> {
  /** Files, or ids that `upload` returned. Pass ids if you repeat a call with the same `idempotencyKey`. */
  uploads?: (Upload | string)[];
  /** Repeating a call with the same key and options returns the same run. Default: a new key for each call. */
  idempotencyKey?: string;
}

export interface RunFilter {
  workflow?: string;
  status?: Status;
  /** With false, every run that has ended and went wrong. */
  ok?: boolean;
  /** The start of a run's id, or words from its inputs, uploads, workflow, profile, starter or outcome. */
  search?: string;
  /** Each is a time in ISO 8601, or a date that stands for its whole day in UTC. */
  since?: string;
  until?: string;
}

export interface ItemFilter {
  status?: ItemStatus;
  /** The row's number, or text in its cells, key, reason or result, in any case. */
  search?: string;
  /** The index to start at. */
  from?: number;
}

export interface WaitOptions {
  /** Answers each question. Without it, a run that asks is returned as `waiting`. */
  onQuestion?: (question: Question) => Json | Promise<Json>;
}

export interface ClientOptions {
  /** The API's base URL, without `/v1`. */
  url: string;
  key: string;
  /** The most attempts for a call that is safe to repeat. Default: 8. */
  attempts?: number;
  /** Aborts every call of this client. It does not cancel runs. */
  signal?: AbortSignal;
}
