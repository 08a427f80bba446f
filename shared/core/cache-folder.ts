import os from 'node:os';
import path from 'node:path';

export function cacheFolder({ XDG_CACHE_HOME }: NodeJS.ProcessEnv): string {
  return path.resolve(XDG_CACHE_HOME || path.join(os.homedir(), '.cache'), 'stepwright');
}
