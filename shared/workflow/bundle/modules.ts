// Resolves a page script's `require` calls. Validation and the sandbox share this code, so they always agree.
import { posix } from 'node:path';
import { findPackage } from './built.ts';
import type { Bundle } from './bundle.ts';

const nodeModules = ['fs', 'fs/promises', 'path', 'url', 'buffer', 'crypto'] as const;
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
  'system/tables',
  'system/pdf',
  'system/once',
  'system/credentials',
] as const;
const builtinModules = ['asteroid', 'stepwright', '@playwright/test', ...nodeModules, ...systemModules] as const;
export type SystemModule = (typeof systemModules)[number];

export type BuiltinModule = (typeof builtinModules)[number];
export type Resolution =
  { builtin: BuiltinModule } | { package: string } | { candidates: string[] } | { refusal: string };

/** `from` and the candidates are relative to the workflow's folder, such as `shared/login/login.js`. */
export function resolveModule(bundle: Bundle, request: string, from: string): Resolution {
  const builtin = builtinNamed(request);
  const found = builtin ? { builtin } : findPackage(bundle, request);
  if (found) return found;
  const resolved = posix.resolve('/home/agent', posix.dirname(from), request).normalize('NFC');
  if (!/^(\.\.?(\/|$)|\/)/.test(request) || !`${resolved}/`.startsWith('/home/agent/shared/')) {
    const available = `${builtinModules.join(', ')}, files inside shared/, and the packages that the workflow's package.json lists`;
    return { refusal: `Cannot find module '${request}'. A script can require ${available}.` };
  }
  return { candidates: candidateFiles(posix.relative('/home/agent', resolved)) };
}

export function isBuiltinModule(request: string): boolean {
  return builtinNamed(request) !== undefined;
}

function builtinNamed(request: string): BuiltinModule | undefined {
  return builtinModules.find((name) => name === request) ?? nodeModules.find((name) => `node:${name}` === request);
}

/** Returns the files that an import of `path` may refer to. TypeScript imports `x.ts` as `x.js`. */
export function candidateFiles(path: string): string[] {
  if (/\.[cm]?js$/.test(path)) return [path, path.replace(/js$/, 'ts')];
  return /\.([cm]?ts|json)$/.test(path)
    ? [path]
    : ['.js', '.ts', '.json', '/index.js', '/index.ts'].map((ending) => path + ending);
}

export function missingModuleMessage(request: string, candidates: string[]): string {
  return `Cannot find module '${request}': there is no ${candidates.slice(0, 2).join(' or ')}. Add the file, or correct the path.`;
}
