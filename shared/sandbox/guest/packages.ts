// Loads the workflow's own packages, and gives them those of Node's modules that the sandbox has.
import * as buffer from 'buffer';
import { compileBundle, exportsOfBundle } from './bundles.ts';
import { library } from './libraries.ts';
import { process } from './process.ts';

function nodeModule(request: string): unknown {
  const name = request.replace(/^node:/, '');
  if (name === 'buffer') return buffer;
  if (name === 'process') return process;
  if (name === 'crypto') return library('crypto').node;
  if (name === 'stream') return library('stream').Stream;
  if (Object.hasOwn(library('node'), name)) return library('node')[name];
  throw Object.assign(new Error(`Cannot find module '${request}'.`), { code: 'MODULE_NOT_FOUND' });
}

export function packageLoader(source: () => string): (request: string) => unknown {
  let loaders: Record<string, () => unknown> | undefined;
  return (request) => {
    loaders ??= exportsOfBundle(compileBundle('packages', source()), nodeModule) as Record<string, () => unknown>;
    return loaders[request]?.();
  };
}
