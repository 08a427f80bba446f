// What `require` gives a page script. Validation and the sandbox both ask here.
import { posix } from 'node:path';

const nodeModules = ['fs', 'fs/promises', 'path', 'url', 'buffer'] as const;
export const systemModules = [
  'system/session',
  'system/chat',
  'system/log',
  'system/agent',
  'system/tools',
  'system/http',
  'system/cookies',
  'system/dictionary',
  'system/files',
] as const;
const builtinModules = ['asteroid', 'stepwright', ...nodeModules, ...systemModules] as const;
export type SystemModule = (typeof systemModules)[number];

export type BuiltinModule = (typeof builtinModules)[number];
export type Resolution = { builtin: BuiltinModule } | { candidates: string[] } | { refusal: string };

/** `from` and the candidates are paths from the workflow's folder, such as `shared/login/login.js`. */
export function resolveModule(request: string, from: string): Resolution {
  const builtin =
    builtinModules.find((name) => name === request) ?? nodeModules.find((name) => `node:${name}` === request);
  if (builtin) return { builtin };
  const resolved = posix.resolve('/home/agent', posix.dirname(from), request).normalize('NFC');
  if (!/^(\.\.?(\/|$)|\/)/.test(request) || !`${resolved}/`.startsWith('/home/agent/shared/')) {
    const available = `${builtinModules.join(', ')}, and .js or .json files inside shared/`;
    return { refusal: `Cannot find module '${request}'. A script can require ${available}.` };
  }
  const file = posix.relative('/home/agent', resolved);
  return { candidates: /\.(c?js|json)$/.test(file) ? [file] : [`${file}.js`, `${file}.json`, `${file}/index.js`] };
}

export function missingModule(request: string, candidates: string[]): string {
  return `Cannot find module '${request}': there is no ${candidates.join(' or ')}. Add the file, or correct the path.`;
}
