import type { Ask, ModelSettings } from './model.ts';

/** The `ai` SDK is slow to load, so a run that calls no model never imports it. */
export async function connectTo(name: string, settings: ModelSettings): Promise<Ask> {
  return (await import('./client.ts')).openClient(name, settings);
}
