// The modules that only a Keen project has, and those that Keen has changed.
import type { KeenJob } from '../../messages.ts';
import { call } from '../host.ts';
import { chat } from './chat.ts';
import { http, keenHttp } from './http.ts';

export function keenModulesFor({ settings, isCurrent, hasOlderScripts }: KeenJob): Record<string, object> {
  return {
    'system/settings': lookUpModule((key) => (Object.hasOwn(settings, key) ? settings[key] : undefined)),
    'system/secrets': lookUpModule((name) => call({ op: 'secrets.get', name })),
    ...(!hasOlderScripts && { 'system/http': { ...http, ...keenHttp } }),
    ...(isCurrent && { 'system/chat': { ...chat, writeFiles } }),
  };
}

function lookUpModule(valueOf: (key: string) => unknown): object {
  const get = (key: unknown): unknown => (typeof key === 'string' ? valueOf(key) : undefined);
  return { get, getMany: (...keys: unknown[]) => keys.map(get), has: (key: unknown) => get(key) !== undefined };
}

/** Keen passes anything on to its chat, and never throws. What is not a file is shown as a line of the chat. */
function writeFiles(given: unknown): void {
  const entries = [given].flat() as ({ name?: unknown; content?: unknown } | null | undefined)[];
  const isFile = (entry: (typeof entries)[number]): boolean =>
    typeof entry?.content === 'string' || entry?.content instanceof Uint8Array || entry?.content instanceof ArrayBuffer;
  const files = entries
    .filter(isFile)
    .map((file) => ({ ...file, name: typeof file?.name === 'string' ? file.name : 'file' }));
  if (files.length > 0) chat.writeFiles(files);
  for (const entry of entries) if (!isFile(entry)) chat.writeOut(entry);
}
