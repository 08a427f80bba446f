// Turns a trigger's event into a run. An event can arrive twice, so the run's id is derived from the event.
import { posix } from 'node:path';
import { unescape } from 'node:querystring';
import { hasEnded } from '../../contract/stored-run.ts';
import { ConflictError, InputError } from '../../core/errors.ts';
import { own, type Json, type JsonObject } from '../../core/json.ts';
import { idFrom } from '../../storage/claims.ts';
import type { Upload } from '../../storage/files.ts';
import type { Storage } from '../../storage/ports.ts';
import { RunStore } from '../../storage/run-store.ts';
import { isNew, Table } from '../../storage/table.ts';
import { safeFileName } from '../../system/files/paths.ts';
import type { Bundle } from '../../workflow/bundle/bundle.ts';
import { lookUp } from '../../workflow/expressions/data-paths.ts';
import { readStoredWorkflow } from '../../workflow/parse/read-workflow.ts';
import { compilePattern } from '../../workflow/triggers/pattern.ts';
import { triggerInputs, type BucketPrefix, type Trigger } from '../../workflow/triggers/read.ts';
import type { Service } from '../service.ts';

export type TriggerService = Pick<Service, 'stores' | 'objects' | 'start'>;

/** Returns the run, which an earlier delivery of the event may have started, or the reason why there is none. */
export async function fireTrigger(
  service: TriggerService,
  bundle: Bundle,
  trigger: Trigger,
  event: JsonObject,
): Promise<RunStore | string> {
  const eventKey = 'schedule' in trigger ? timeOf(event) : textAt(event, 'id');
  const workflowId = readStoredWorkflow(bundle).id;
  const id = idFrom(workflowId, trigger.id, eventKey);
  if ('schedule' in trigger && !trigger.overlap) {
    const mayStart = await claimScheduledTime(service.stores.storage, `${workflowId}#${trigger.id}`, eventKey, id);
    if (!mayStart) return "The schedule's last run is still open.";
  }
  if ('upload' in trigger && keysIn(event).some((key) => key.endsWith('/'))) return 'The object is a folder.';
  const object = 'upload' in trigger ? await objectOf(service, trigger.upload, event) : undefined;
  const uploads = async (): Promise<Upload[]> => {
    if ('upload' in trigger && !object)
      throw new InputError(`The object ${keysIn(event)[0]} was deleted or replaced before its run could start.`);
    return [...(object ? [object] : []), ...(trigger.uploads ? await service.objects.list(trigger.uploads) : [])];
  };
  const inputs = triggerInputs(trigger, object ? { ...event, name: object.name } : event);
  try {
    return await service.start(bundle, {
      id,
      fingerprint: 'trigger',
      isUnattended: true,
      startedBy: {
        kind: 'trigger',
        name: 'schedule' in trigger ? 'schedule' : 'upload' in trigger ? 'upload' : 'event',
      },
      inputs,
      uploads,
      profile: trigger.profile,
      evidence: trigger.evidence,
      rehearse: trigger.rehearse,
      cookies: {},
    });
  } catch (error) {
    if (error instanceof ConflictError) return 'Its run has been deleted.';
    throw error;
  }
}

/** Whether AWS would send this event to the trigger. */
export function matchesTrigger(trigger: Trigger, event: JsonObject): boolean {
  if ('pattern' in trigger) return compilePattern(trigger.pattern)(event);
  if ('schedule' in trigger) return event['detail-type'] === 'Scheduled Event';
  const { bucket, prefix } = trigger.upload;
  const isInBucket = bucket === undefined || lookUp(event, ['detail', 'bucket', 'name']) === bucket;
  return event['detail-type'] === 'Object Created' && isInBucket && keysIn(event).some((key) => key.startsWith(prefix));
}

function textAt(event: Json, ...keys: string[]): string {
  const value = lookUp(event, keys);
  if (typeof value === 'string' && value !== '') return value;
  throw new InputError(`The event has no ${keys.join('.')}. Pass a complete EventBridge event.`);
}

function timeOf(event: JsonObject): string {
  const time = new Date(textAt(event, 'time'));
  if (Number.isNaN(time.getTime()))
    throw new InputError("The event's time is not a valid timestamp. Write it as 2026-01-05T02:00:00Z.");
  return time.toISOString();
}

/** S3 form-encodes the key in some events and not in others, so this returns both readings. */
function keysIn(event: JsonObject): string[] {
  const key = textAt(event, 'detail', 'object', 'key');
  return [...new Set([unescape(key.replaceAll('+', ' ')), key])];
}

async function objectOf(
  { objects }: TriggerService,
  { bucket, prefix }: BucketPrefix,
  event: JsonObject,
): Promise<Upload | undefined> {
  const etag = own(lookUp(event, ['detail', 'object']), 'etag');
  for (const key of keysIn(event).filter((each) => each.startsWith(prefix))) {
    const found = await objects.find(bucket, key, typeof etag === 'string' ? etag : undefined);
    if (found) return { ...found, name: safeFileName(posix.basename(key)) };
  }
  return undefined;
}

/** Returns false while the schedule's last run is open, and for a time that was already skipped. */
async function claimScheduledTime(storage: Storage, schedule: string, time: string, id: string): Promise<boolean> {
  const schedules = new Table<{ time: string; run: string }>(storage.records, 'schedules');
  for (;;) {
    const last = await schedules.get(schedule);
    if (last && last.time >= time) return last.run === id || (await new RunStore(storage, id).findRun()) !== undefined;
    const lastRun = last && (await new RunStore(storage, last.run).findRun());
    const run = lastRun && !hasEnded(lastRun) ? lastRun.id : id;
    if (await schedules.put(schedule, { time, run }, [last ? { field: 'time', equals: last.time } : isNew]))
      return run === id;
  }
}
