// Builds the response that holds a run's record.
import type { RunRecord } from '../contract/run.ts';
import { isAtRest } from '../contract/stored-run.ts';
import { jsonBytes } from '../core/json.ts';
import { limits } from '../core/limits.ts';
import { abandonment } from '../runs/lifecycle/abandoned.ts';
import { readRecord } from '../runs/lifecycle/record.ts';
import { RunStore } from '../storage/run-store.ts';
import { digest } from '../storage/table.ts';
import { withoutOtherRuns } from './other-runs.ts';
import type { Call } from './route.ts';

export async function existingRun({ service, params }: Call): Promise<RunStore> {
  const store = new RunStore(service.stores.storage, params.id ?? '');
  await store.run();
  return store;
}

/** Polls until `isDone` returns true, for up to `seconds`. */
export async function pollFor(
  { service, request }: Call,
  seconds: number,
  isDone: () => Promise<boolean>,
): Promise<void> {
  const { clock } = service.stores.storage;
  const giveUpAt = clock.now() + seconds * 1000;
  while (!(await isDone()) && clock.now() < giveUpAt && !request.signal.aborted) await clock.sleep(service.pollMs);
}

/** Responds with 200 if the caller waited and the run satisfies `isOver`, and otherwise with `status`. */
export async function runResponse(
  call: Call<{ wait: number }>,
  store: RunStore,
  status: number,
  isOver = isAtRest,
): Promise<Response> {
  const { wait } = call.query;
  if (wait > 0) await pollFor(call, wait, async () => isOver(await store.run()));
  // A run that has just been started or resumed may not have been taken up yet.
  const abandoned = status === 200 && (await abandonment(call.service, await store.run()));
  const record = { ...(await readRecord(store)), ...abandoned };
  const headers = status === 202 ? { location: `/v1/runs/${store.id}` } : undefined;
  return Response.json(await withLinks(call, record), { status: wait > 0 && isOver(record) ? 200 : status, headers });
}

/** Replaces the largest fields with download links, because a Lambda response is limited to 6 MB. */
async function withLinks(call: Call, record: RunRecord): Promise<object> {
  const { service, links } = call;
  const { blobs } = service.stores.storage;
  const shown: Record<string, unknown> = { ...record };
  const fields = Object.entries(shown).map(([name, value]) => ({ name, bytes: jsonBytes(value) }));
  // A script can return { $url } too, so `linked` tells the caller which fields were replaced.
  const linked: string[] = [];
  let total = fields.reduce((sum, { bytes }) => sum + bytes, 0);
  for (const { name, bytes } of fields.sort((a, b) => b.bytes - a.bytes)) {
    if (bytes <= limits.shownFieldBytes && total <= limits.shownRecordBytes) break;
    const json = await withoutOtherRuns(call, JSON.stringify(shown[name]));
    const key = `runs/${record.id}/shown/${digest(json)}`;
    if ((await blobs.sizeOf(key)) === undefined) await blobs.put(key, Buffer.from(json));
    linked.push(name);
    shown[name] = { $url: await links.forDownload(key, `${name}.json`) };
    total -= bytes;
  }
  return { ...shown, linked };
}
