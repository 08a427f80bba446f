import { resultsWriter } from '../../engine/state/results.ts';
import type { RunStore } from '../../storage/run-store.ts';

/** The paths in `downloads/` of the run's results files. A script's own results.csv is not among them. */
export async function resultsFiles(store: RunStore): Promise<string[]> {
  const entries = [...(await store.folder('downloads').everything())];
  return entries.filter(([, { writes }]) => writes?.at(-1)?.flow === resultsWriter).map(([path]) => path.slice(1));
}
