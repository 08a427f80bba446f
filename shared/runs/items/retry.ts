// A retry is a new run of the same workflow, whose batches hold the failed and pending items of an earlier run.
import { hasEnded, type ItemTally, type RunItem, type RunRequest } from '../../contract/stored-run.ts';
import type { Cipher } from '../../core/cipher.ts';
import { ConflictError } from '../../core/errors.ts';
import { readRequest } from '../../engine/state/request.ts';
import type { Stores } from '../../engine/state/services.ts';
import type { Row, StoredBatch } from '../../storage/batches.ts';
import { claimOf, idFrom } from '../../storage/claims.ts';
import { RunStore } from '../../storage/run-store.ts';
import type { Bundle } from '../../workflow/bundle/bundle.ts';
import { readStoredWorkflow } from '../../workflow/parse/read-workflow.ts';
import { uploadsOf } from '../artifacts/uploads.ts';
import type { Starter, StartRequest } from '../lifecycle/start.ts';

interface Carried {
  batch: StoredBatch;
  rows: Row[];
}

/**
 * Returns the request that starts the retry of `store`, with `bundle` as the workflow's current version. Each item is
 * handed to one retry only, because without a key nothing else would keep two retries from both sending it.
 */
export async function retryRequest(
  stores: Stores,
  cipher: Cipher,
  store: RunStore,
  bundle: Bundle,
  { startedBy, limitedTo }: Starter = {},
): Promise<StartRequest> {
  const run = await store.run();
  if (run.isRehearsal)
    throw new ConflictError(
      `The run ${run.id} is a rehearsal, so it has nothing to retry. Start another with "run --rehearse", or a real one with "run".`,
    );
  if (!hasEnded(run))
    throw new ConflictError(`The run ${run.id} has not ended. Wait for it, resume it or cancel it, and then retry.`);
  const retries = await startedRetries(stores, run);
  const carried = await itemsToCarry(store, retries.length);
  if (carried.every(({ rows }) => rows.length === 0)) throw nothingToRetry(run, retries);
  const { nodes } = readStoredWorkflow(bundle);
  const lost = carried.find(({ batch }) => nodes.get(batch.node)?.type !== 'batch');
  if (lost)
    throw new ConflictError(
      `The workflow no longer has the batch node "${lost.batch.node}". Give the node that key again, and then retry.`,
    );

  const id = idFrom(run.id, `retry ${retries.length}`);
  return {
    ...(await requestOf(store, cipher, run)),
    id,
    fingerprint: id,
    startedBy,
    // A run links to its retries, so the key that started it must reach them too.
    limitedTo: run.limitedTo ?? limitedTo,
    profile: run.profile,
    evidence: run.evidence,
    uploads: () => uploadsOf(stores.storage.blobs, store),
    retry: {
      of: run.id,
      async carry(into) {
        await handOver(store, run, [...retries, id]);
        for (const { batch, rows } of carried) {
          const { node, place, digest, layout } = batch;
          await into.batches.add({ node, place, digest, isCarried: true }, await store.values.read(layout), rows);
        }
        return { itemsTotal: carried.reduce((sum, { rows }) => sum + rows.length, 0) } satisfies ItemTally;
      },
    },
  };
}

/** A process may have died after it had noted the last retry, and before it had stored that run. */
async function startedRetries({ storage }: Stores, { retries = [] }: RunItem): Promise<string[]> {
  const last = retries.at(-1);
  if (last === undefined || (await new RunStore(storage, last).findRun({ evenIfExpired: true }))) return retries;
  return (await claimOf(storage, last).get('claim'))?.wasDeleted ? retries : retries.slice(0, -1);
}

/** The first retry takes all that is failed or pending. A later one takes what has been freed since the one before. */
async function itemsToCarry(store: RunStore, earlierRetries: number): Promise<Carried[]> {
  const carried: Carried[] = [];
  for (const batch of await store.batches.list()) {
    const rows: Row[] = [];
    for await (const {
      row,
      state: { status, freedAfter = 0 },
    } of store.items.of(batch))
      if ((status === 'failed' || status === 'pending') && freedAfter === earlierRetries) rows.push(row);
    carried.push({ batch, rows });
  }
  return carried;
}

function nothingToRetry({ id, itemsUnknown }: RunItem, retries: string[]): ConflictError {
  const last = retries.at(-1);
  if (last) return new ConflictError(`The failed and pending items of ${id} went to the run ${last}. Retry that run.`);
  const remedy = itemsUnknown ? ' An unknown item is never sent again: look it up on the site, and settle it.' : '';
  return new ConflictError(`The run ${id} has no failed or pending items.${remedy}`);
}

/** From here on the run cannot be resumed. It must not have been resumed since it was read, either. */
async function handOver(store: RunStore, { id, endedAt = '' }: RunItem, retries: string[]): Promise<void> {
  if (!(await store.updateRun({ set: { retries } }, [{ field: 'endedAt', equals: endedAt }])))
    throw new ConflictError(`The run ${id} has just been resumed. Wait for it to end.`);
}

async function requestOf(store: RunStore, cipher: Cipher, run: RunItem): Promise<Omit<StartRequest, 'uploads'>> {
  const { inputs, message, isWhole } = await store.values.read(run.shown);
  if (isWhole) return { inputs, cookies: {}, message: message ?? undefined };
  const request: RunRequest = await readRequest(store, cipher, run);
  const { sessionID: sessionId, userID: userId, userEmail } = request.session;
  return {
    inputs: request.inputs,
    cookies: request.cookies,
    settings: request.settings,
    sessionId,
    userId,
    userEmail,
    message: message ?? undefined,
  };
}
