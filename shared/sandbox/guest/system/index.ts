import type { Json } from '../../../core/json.ts';
import type { SystemModule } from '../../../workflow/bundle/modules.ts';
import type { Job } from '../../messages.ts';
import { logger } from '../console.ts';
import fs from '../fs/index.ts';
import { call, utility } from '../host.ts';
import { agent } from './agent.ts';
import { toText } from './arguments.ts';
import { chat } from './chat.ts';
import { http } from './http.ts';
import { pdf } from './pdf.ts';
import { session } from './session.ts';
import { tables } from './tables.ts';

export function systemModulesFor(job: Job): Record<SystemModule, object> {
  const cookies = new Map(Object.entries(job.cookies));
  return {
    'system/session': session,
    'system/chat': chat,
    'system/agent': agent,
    'system/http': http,
    'system/files': fs,
    'system/tables': tables,
    'system/pdf': pdf,
    'system/once': {
      release: () => void call({ op: 'once.release' }),
      find: (key: unknown) => call({ op: 'once.find', key: toText(key, 'The key') }),
    },
    'system/credentials': {
      base64: (text: unknown) => call({ op: 'credentials.base64', text: toText(text, 'The text') }),
      characters: (text: unknown) => call({ op: 'credentials.characters', text: toText(text, 'The text') }),
      hmac: (options: Json = null) => call({ op: 'credentials.hmac', options }),
    },
    'system/log': { debug: logger('debug'), info: logger('info'), warning: logger('warning'), error: logger('error') },
    'system/tools': { generateUUID: () => utility({ op: 'uuid' }), getTimestamp: () => Date.now() },
    'system/cookies': {
      get: (name: string) => cookies.get(name),
      has: (name: string) => cookies.has(name),
      all: () => Object.fromEntries(cookies),
    },
    'system/dictionary': {
      // The root flow has no parent id, so an undefined id returns null instead of throwing.
      get: ({ flowID, path }: { flowID?: unknown; path?: unknown }) =>
        call({ op: 'dictionary.get', flowId: toText(flowID ?? '', 'flowID'), path: toText(path, 'path') }),
      closeDictionary: (flowID: unknown) => call({ op: 'dictionary.close', flowId: toText(flowID, 'flowID') }),
    },
  };
}
