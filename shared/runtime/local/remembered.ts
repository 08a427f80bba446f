import type { RunStore } from '../../storage/run-store.ts';

/** Kept with a run, so that later commands about it need no flags. */
export type Remembered = { folder: string; allowHosts: string[] };

export async function rememberedOf(store: RunStore): Promise<Partial<Remembered>> {
  const { driver } = await store.run();
  return driver ? store.values.read(driver) : {};
}
