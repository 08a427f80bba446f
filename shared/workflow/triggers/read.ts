import { z } from 'zod';
import { duration, map } from '../../contract/nodes/formats.ts';
import { asError, InputError } from '../../core/errors.ts';
import { shortHash } from '../../core/hash.ts';
import { isObject, mapText, own, type Json, type JsonObject } from '../../core/json.ts';
import type { Reporter } from '../parse/document.ts';
import { readMap, type MapValues } from '../parse/values.ts';
import { profileName } from '../parse/format.ts';
import { expand, solePlaceholder } from '../expressions/templates.ts';
import { compilePattern } from './pattern.ts';
import { awsExpression, checkTimezone, type Schedule } from './schedule.ts';

/** A key prefix in S3. Without `bucket`, it is in the stack's own bucket or the local data folder. */
export interface BucketPrefix {
  bucket?: string | undefined;
  prefix: string;
}

type TriggerSource = { schedule: Schedule; overlap: boolean } | { pattern: JsonObject } | { upload: BucketPrefix };

export type Trigger = TriggerSource & {
  /** A hash of the settings that decide which runs start. It is stored, so its inputs must not change. */
  id: string;
  enabled: boolean;
  inputs: JsonObject;
  profile: string | undefined;
  uploads: BucketPrefix | undefined;
  /** The trigger as it appears in the file. */
  written: Json;
};

const s3Url = /^s3:\/\/([a-z\d][a-z\d.-]{1,61}[a-z\d])(?:\/(.*))?$/;
export const inboxPrefix = 'inbox/';
const sourceFields = ['schedule', 'every', 'event', 'upload'] as const;

export const triggerFields = {
  schedule: z.string().describe('Five-field cron, such as "0 2 * * MON-FRI".').optional(),
  timezone: z.string().describe('For schedule. Default: UTC.').optional(),
  every: duration.describe('Whole minutes, such as 15m.').optional(),
  overlap: z.boolean().describe("Start a run even while the schedule's last one is open.").optional(),
  event: map.describe('An EventBridge pattern.').optional(),
  upload: z
    .string()
    .refine(
      (text) => s3Url.test(text) || !/^\/|:\/\/|(^|\/)\.\.(\/|$)/.test(text),
      'must be a prefix under inbox/, or s3://bucket/prefix',
    )
    .describe('A prefix under inbox/, or s3://bucket/prefix.')
    .optional(),
  inputs: map.describe("The run's inputs, with ${event.…} placeholders.").optional(),
  profile: profileName.optional(),
  uploads: z.string().regex(s3Url, 'must be s3://bucket/prefix').describe('Objects to put in uploads/.').optional(),
  enabled: z.boolean().describe('Default: true.').optional(),
};

export function readTriggers(document: Reporter, all: Json[]): Trigger[] {
  const triggers = new Map<string, Trigger>();
  all.forEach((written, index) => {
    const path = ['triggers', index];
    const problemsBefore = document.problems.length;
    const fields = readMap(document, path, written, triggerFields);
    if (document.problems.length > problemsBefore) return;
    try {
      const { inputs = {}, profile, uploads: uploadsUrl, enabled = true } = fields;
      const source = sourceOf(fields);
      const id = shortHash(JSON.stringify([{ ...source, overlap: undefined }, inputs, profile, uploadsUrl]), 12);
      if (triggers.has(id)) throw new InputError('This trigger is the same as an earlier one. Remove it.');
      const uploads = uploadsUrl === undefined ? undefined : parsePrefix(uploadsUrl);
      triggers.set(id, { ...source, id, enabled, inputs, profile, uploads, written });
    } catch (error) {
      document.report(path, asError(error).message);
    }
  });
  return [...triggers.values()];
}

function sourceOf(fields: MapValues<typeof triggerFields>): TriggerSource {
  const { schedule: cron, timezone = 'UTC', every: everyMs = 0, overlap = false, event: pattern, upload } = fields;
  if (sourceFields.filter((name) => fields[name] !== undefined).length !== 1)
    throw new InputError(`A trigger must have exactly one of ${sourceFields.join(', ')}.`);
  if (fields.timezone !== undefined && cron === undefined)
    throw new InputError('Only a schedule has a timezone. Remove it.');
  if (pattern ?? upload !== undefined) {
    if (fields.overlap !== undefined) throw new InputError('Only schedule and every take overlap. Remove it.');
    if (!pattern) return { upload: parsePrefix(upload ?? '') };
    compilePattern(pattern);
    return { pattern };
  }
  checkTimezone(timezone);
  const schedule = cron === undefined ? { everyMs } : { cron, timezone };
  awsExpression(schedule);
  return { schedule, overlap };
}

function parsePrefix(written: string): BucketPrefix {
  const [, bucket, prefix = ''] = s3Url.exec(written) ?? [];
  return bucket ? { bucket, prefix } : { prefix: inboxPrefix + written };
}

/** Returns a run's inputs. An input that is one placeholder with no value is omitted, so that its default applies. */
export function triggerInputs({ inputs }: Trigger, event: Json): JsonObject {
  // `expand` has no event scope, so the event is passed as the variables, which do not exist before the run starts.
  const templates = mapText(inputs, (text) => text.replace(/\$\{\s*event(?=[.[\s}])/g, '${variables'));
  const expanded = expand(templates, { variables: event, dictionary: {}, session: {} });
  const found = Object.entries(isObject(expanded) ? expanded : {});
  return Object.fromEntries(
    found.filter(([name, value]) => value !== null || !solePlaceholder(own(templates, name) ?? null)),
  );
}
