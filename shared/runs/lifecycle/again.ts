// What a run was started with, so that another can be started like it.
import type { RunInputs } from '../../contract/api.ts';
import { InputError } from '../../core/errors.ts';
import { own, type JsonObject } from '../../core/json.ts';
import { FlowData } from '../../engine/state/flow-data.ts';
import type { Scope } from '../../storage/api-keys.ts';
import type { Upload } from '../../storage/files.ts';
import type { Storage } from '../../storage/ports.ts';
import { RunStore } from '../../storage/run-store.ts';
import { digest } from '../../storage/table.ts';
import { retryIfReplaced } from '../../storage/values.ts';
import { loadVersion } from '../../storage/versions.ts';
import { solePlaceholder } from '../../workflow/expressions/templates.ts';
import { readStoredWorkflow } from '../../workflow/parse/read-workflow.ts';
import { reachesRun } from '../access/permissions.ts';
import { uploadsOf } from '../artifacts/uploads.ts';

const uploadId = (runId: string, { name }: Upload): string => `${runId}/${digest(name)}`;

export async function runInputsOf(storage: Storage, store: RunStore): Promise<RunInputs> {
  const { shown, version, profile = null, isRehearsal = false } = await store.run();
  const { inputs, message, isWhole = false } = await store.values.read(shown);
  const uploads = await uploadsOf(storage.blobs, store);
  return {
    ...{ inputs, message, profile, isRehearsal, isWhole },
    uploads: uploads.map((upload) => ({ id: uploadId(store.id, upload), name: upload.name, size: upload.size })),
    failed: await failedPartOf(storage, store, version, inputs),
  };
}

/** Returns a function that finds a run's upload by its id from `runInputsOf`. It gives undefined for any other id. */
export function earlierUploads(storage: Storage, scope: Scope): (id: string) => Promise<Upload> | undefined {
  const byRun = new Map<string, Promise<Upload[]>>();
  const read = async (store: RunStore): Promise<Upload[]> => {
    const run = await store.findRun();
    return run && reachesRun(scope, run) ? uploadsOf(storage.blobs, store) : [];
  };
  return (id) => {
    const [, runId] = /^([\w-]{1,80})\//.exec(id) ?? [];
    if (runId === undefined) return undefined;
    const uploads = byRun.get(runId) ?? read(new RunStore(storage, runId));
    byRun.set(runId, uploads);
    return uploads.then((all) => {
      const found = all.find((upload) => uploadId(runId, upload) === id);
      if (found) return found;
      throw new InputError('There is no such upload. Its run may have been deleted. Upload the file again.');
    });
  };
}

/** If an `each` node went through a list among the inputs, that list with only the items whose branches failed. */
async function failedPartOf(
  storage: Storage,
  store: RunStore,
  version: string,
  inputs: JsonObject,
): Promise<JsonObject | null> {
  const { outputs } = await retryIfReplaced(async () => FlowData.read(store.values, await store.flow(), inputs));
  const joined = outputs.findLast(({ name }) => name === 'branches');
  const node = joined && readStoredWorkflow(await loadVersion(storage.blobs, version)).nodes.get(joined.node);
  const [, input = ''] = /^variables\.(.+)$/.exec((node?.type === 'each' && solePlaceholder(node.items)) || '') ?? [];
  const [items, results] = [own(inputs, input), joined?.value];
  if (!Array.isArray(items) || !Array.isArray(results) || outputs.some(({ name }) => name === input)) return null;
  const failed = items.filter(
    (_, at) => own(results[at], 'status') !== 'completed' || own(results[at], 'outcome') === 'failure',
  );
  return failed.length > 0 ? { [input]: failed } : null;
}
