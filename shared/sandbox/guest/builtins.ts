import * as buffer from 'buffer';
import path from 'path';
import type { BuiltinModule } from '../../workflow/bundle/modules.ts';
import type { Job } from '../messages.ts';
import { pathOf } from './fs/calls.ts';
import fs, { promises } from './fs/index.ts';
import { handoff } from './handoff.ts';
import { library, withUrlClasses } from './libraries.ts';
import { Rejected } from './rejected.ts';
import { systemModulesFor } from './system/index.ts';

export function builtinsFor(job: Job): Record<BuiltinModule, unknown> {
  const stepwright = {
    handoff,
    Rejected,
    get expect() {
      return library('expect').expect;
    },
  };
  return {
    asteroid: stepwright,
    stepwright,
    '@playwright/test': stepwright,
    fs,
    'fs/promises': promises,
    path,
    buffer,
    url: withUrlClasses({
      fileURLToPath: (url: string | URL) => pathOf(new URL(url)),
      pathToFileURL: (file: string) =>
        new URL(`file://${encodeURI(path.resolve(file)).replace(/[?#]/g, encodeURIComponent)}`),
    }),
    ...systemModulesFor(job),
  };
}
