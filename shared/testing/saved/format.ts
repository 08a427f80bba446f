// What a saved test's files hold.
import { z } from 'zod';
import { anyJson, jsonObject } from '../../core/json-format.ts';
import type { HttpAnswer } from '../http/messages.ts';

const text = z.string();
const request = { method: text, url: text, fields: z.record(text, z.union([text, z.number(), z.boolean(), z.null()])) };
const credentials = z.record(
  text,
  z.object({ value: text, plain: z.boolean().optional(), origins: z.array(text).optional() }),
);
const at = { place: text, node: text };

/** test.json: what the run was given. */
export const Setup = z.object({
  format: z.literal(1),
  date: z.iso.datetime(),
  timezone: text,
  request: z.object({
    inputs: jsonObject,
    cookies: z.record(text, text),
    settings: jsonObject.optional(),
    ...{ profile: text.optional(), message: text.optional(), entry: text.optional() },
    ...{ sessionId: text.optional(), userId: text.optional(), userEmail: text.optional() },
  }),
  /** The beginnings of addresses whose submits are not compared. */
  ignore: z.array(text).default([]),
  credentials,
  profiles: z.record(text, credentials),
  standIns: z.record(text, text),
  /** The once keys of earlier runs that the run met. */
  keys: z.array(z.object({ key: text, state: z.enum(['done', 'unknown']), runId: text, node: text, result: anyJson })),
  answers: z.array(z.object({ ...at, answer: anyJson.optional() })),
  model: text.optional(),
  modelReplies: z.array(
    z.object({
      ...at,
      text,
      calls: z.array(z.object({ name: text, input: anyJson })).optional(),
      end: z.enum(['cut off', 'refused', 'error']).optional(),
    }),
  ),
});
export type Setup = z.infer<typeof Setup>;

export const Submission = z.object({ place: text, ...request });
export type Submission = z.infer<typeof Submission>;

/** expected.json: what the run did. */
export const Outcome = z.object({
  path: z.record(text, text),
  result: jsonObject,
  submitted: z.array(Submission),
});
export type Outcome = z.infer<typeof Outcome>;

/** traffic.json: what the site said. A body is `text`, or else a file in bodies/. */
export const StoredTraffic = z.object({
  /** The error code for each HOST:PORT that could not be reached. */
  unreachable: z.record(text, text),
  exchanges: z.array(
    z.object({
      place: text,
      kind: z.enum(['navigation', 'background', 'script']),
      ...request,
      reply: z
        .object({
          status: z.int().min(200).max(999),
          headers: z.record(text, z.union([text, z.array(text)])),
          text: text.optional(),
          file: text.regex(/^[0-9a-f]+$/).optional(),
        })
        .optional(),
      cut: z.enum(['hang-up', 'open']).optional(),
    }),
  ),
});
export type StoredTraffic = z.infer<typeof StoredTraffic>;
export type Exchange = Omit<StoredTraffic['exchanges'][number], 'reply'> & HttpAnswer;

export interface SavedTest {
  setup: Setup;
  expected: Outcome;
  unreachable: StoredTraffic['unreachable'];
  exchanges: Exchange[];
  uploads: Map<string, Buffer>;
}
