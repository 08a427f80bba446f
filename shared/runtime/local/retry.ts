import { loadRunnable } from '../../authoring/runnable.ts';
import type { RunServices } from '../../engine/state/services.ts';
import { retryRequest } from '../../runs/items/retry.ts';
import { createRun, type Starter } from '../../runs/lifecycle/start.ts';
import type { RunStore } from '../../storage/run-store.ts';
import { loadVersion } from '../../storage/versions.ts';
import { readWorkflowFile } from '../../workflow/bundle/folder.ts';
import { readStoredWorkflow } from '../../workflow/parse/read-workflow.ts';
import { localRunOptionsOf } from './run-options.ts';

/**
 * Stores the retry of a local run. It uses the files that are in the run's folder now, so that a mended script counts,
 * and the run's own version if the folder is gone. `moreHosts` are allowed besides those of the run.
 */
export async function createRetry(
  services: RunServices,
  store: RunStore,
  starter: Starter,
  moreHosts: string[],
): Promise<RunStore> {
  const [{ version }, { folder, allowHosts = [] }] = await Promise.all([store.run(), localRunOptionsOf(store)]);
  const hasFolder = folder !== undefined && readWorkflowFile(folder) !== undefined;
  const bundle = hasFolder ? loadRunnable(folder).bundle : await loadVersion(services.storage.blobs, version);
  const request = await retryRequest(services, services.cipher, store, bundle, starter);
  const driver = { ...(folder && { folder }), allowHosts: [...new Set([...allowHosts, ...moreHosts])] };
  return createRun(services, bundle, readStoredWorkflow(bundle), { ...request, driver });
}
