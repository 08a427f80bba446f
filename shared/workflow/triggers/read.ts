import { z } from 'zod';
import { EvidenceLevel } from '../../contract/evidence.ts';
import { duration, map } from '../../contract/nodes/formats.ts';
import { asError, InputError } from '../../core/errors.ts';
import { shortHash } from '../../core/hash.ts';
import { isObject, mapText, own, type Json, type JsonObject } from '../../core/json.ts';
import type { Path, Reporter } from '../parse/document.ts';
import { readMap, type MapValues } from '../parse/values.ts';
import { profileName } from '../parse/format.ts';
import { expand, placeholderLikeIn, solePlaceholder } from '../expressions/templates.ts';
import { parsePath } from '../expressions/data-paths.ts';
import { compilePattern } from './pattern.ts';
import { awsExpression, checkTimezone, nextSkippedTime, type Schedule } from './schedule.ts';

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
  evidence: EvidenceLevel | undefined;
  rehearse: boolean;
  uploads: BucketPrefix | undefined;
  /** The trigger as it appears in the file. */
  written: Json;
};

const s3Url = /^s3:\/\/([a-z\d][a-z\d.-]{1,61}[a-z\d])(?:\/(.*))?$/;
export const inboxPrefix = 'inbox/';
const sourceFields = ['schedule', 'every', 'event', 'upload'] as const;
const scheduledEventFields = ['time', 'source', 'detail-type'];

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
  evidence: EvidenceLevel.optional(),
  rehearse: z.boolean().describe('Start rehearsals, which run only the idempotent nodes.').optional(),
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
      const { inputs = {}, profile, evidence, uploads: uploadsUrl, enabled = true, rehearse = false } = fields;
      const source = sourceOf(fields);
      // A rehearsal has an id of its own, so that an event or a file that it has seen can still start a real run.
      const settings = [{ ...source, overlap: undefined }, inputs, profile, uploadsUrl];
      const id = shortHash(JSON.stringify(rehearse ? [...settings, 'rehearse'] : settings), 12);
      if (triggers.has(id)) throw new InputError('This trigger is the same as an earlier one. Remove it.');
      const uploads = uploadsUrl === undefined ? undefined : parsePrefix(uploadsUrl);
      triggers.set(id, { ...source, id, enabled, inputs, profile, evidence, rehearse, uploads, written });
      warnOfPlaceholders(document, path, fields, 'schedule' in source);
      if ('schedule' in source) warnOfSkippedTime(document, [...path, 'schedule'], source.schedule);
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

function warnOfPlaceholders(
  document: Reporter,
  path: Path,
  fields: MapValues<typeof triggerFields>,
  isScheduled: boolean,
): void {
  for (const [name, value] of Object.entries(fields.inputs ?? {})) {
    for (const written of placeholderLikeIn(value)) {
      const problem = placeholderProblem(written, isScheduled);
      if (problem) document.report([...path, 'inputs', name], `${written} ${problem}`, 'warning');
    }
  }
  for (const name of ['upload', 'uploads'] as const) {
    for (const written of placeholderLikeIn(fields[name] ?? null))
      document.report([...path, name], `${written} is not expanded in ${name}. Write a fixed prefix.`, 'warning');
  }
}

function placeholderProblem(written: string, isScheduled: boolean): string | undefined {
  const asVariable = eventAsVariables(written);
  const path = asVariable === written ? undefined : solePlaceholder(asVariable);
  if (path === undefined)
    return 'is not a placeholder of a trigger, whose inputs can read only the event. Start its path with event.';
  const [, field] = parsePath(path);
  if (!isScheduled || field === undefined || scheduledEventFields.includes(field)) return undefined;
  return "finds nothing in a schedule's event. Use ${event.time}, or write a value.";
}

function warnOfSkippedTime(document: Reporter, path: Path, schedule: Schedule): void {
  if (!('cron' in schedule)) return;
  const time = nextSkippedTime(schedule, Date.now());
  if (time === undefined) return;
  const cause = `${time} does not exist in ${schedule.timezone}, because the clocks go forward, so a stack skips that run.`;
  document.report(path, `${cause} Choose another hour, or the timezone UTC.`, 'warning');
}

function parsePrefix(written: string): BucketPrefix {
  const [, bucket, prefix = ''] = s3Url.exec(written) ?? [];
  return bucket ? { bucket, prefix } : { prefix: inboxPrefix + written };
}

/** `expand` has no event scope, so the event is passed as the variables, which do not exist before the run starts. */
function eventAsVariables(text: string): string {
  return text.replace(/\$\{\s*event(?=[.[\s}])/g, '${variables');
}

/** Returns a run's inputs. An input that is one placeholder with no value is omitted, so that its default applies. */
export function triggerInputs({ inputs }: Trigger, event: Json): JsonObject {
  const templates = mapText(inputs, eventAsVariables);
  const expanded = expand(templates, { variables: event, dictionary: {}, session: {} });
  const found = Object.entries(isObject(expanded) ? expanded : {});
  return Object.fromEntries(
    found.filter(([name, value]) => value !== null || !solePlaceholder(own(templates, name) ?? null)),
  );
}
