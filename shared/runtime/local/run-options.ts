import type { RunStore } from '../../storage/run-store.ts';

/** The options that are stored with a local run, so that later commands need not repeat the flags. */
export type LocalRunOptions = { folder: string; allowHosts: string[] };

export async function localRunOptionsOf(store: RunStore): Promise<Partial<LocalRunOptions>> {
  const { driver } = await store.run();
  return driver ? store.values.read(driver) : {};
}
