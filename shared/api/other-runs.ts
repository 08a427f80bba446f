// A run can name another: the one that has its lock, or that sent one of its once keys. A limited key must not see which.
import { inParallel } from '../core/async.ts';
import { isObject } from '../core/json.ts';
import { isLimited, reachesRun } from '../runs/access/permissions.ts';
import { RunStore } from '../storage/run-store.ts';
import type { Call } from './route.ts';

const mention = /(?:([Tt])he run |"runId":")([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})/g;

/** An id that is no run's may be a site's own data, and is left alone. */
export async function isOutOfReach({ service, caller }: Call, id: string): Promise<boolean> {
  if (!isLimited(caller)) return false;
  const run = await new RunStore(service.stores.storage, id).findRun({ evenIfExpired: true });
  return run !== undefined && !reachesRun(caller, run);
}

/** Returns `json` without the ids of the runs that the caller does not reach. */
export async function withoutOtherRuns(call: Call, json: string): Promise<string> {
  if (!isLimited(call.caller)) return json;
  const named = [...new Set(json.matchAll(mention).map(([, , id = '']) => id))];
  const hidden = new Set((await inParallel(named, async (id) => ((await isOutOfReach(call, id)) ? [id] : []))).flat());
  if (hidden.size === 0) return json;
  return JSON.stringify(JSON.parse(json), (_name, value: unknown) => {
    if (typeof value === 'string')
      return value.replace(mention, (text, first: string | undefined, id: string) =>
        first && hidden.has(id) ? `${first === 'T' ? 'A' : 'a'}nother run` : text,
      );
    if (!isObject(value) || typeof value.runId !== 'string' || !hidden.has(value.runId)) return value;
    // An item always has the field, and an error only sometimes.
    return { ...value, runId: 'message' in value ? undefined : null };
  });
}
