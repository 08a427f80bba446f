import { allowSlowConnections } from '../network/slow-connections.ts';
import type { CallModel, ModelSettings } from './model.ts';

/** The `ai` SDK is slow to load, so a run that calls no model never imports it. */
export async function connectToModel(name: string, settings: ModelSettings): Promise<CallModel> {
  allowSlowConnections();
  return (await import('./client.ts')).openClient(name, settings);
}
