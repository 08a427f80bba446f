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

/** `testing` is what a ported test takes from Playwright Test, apart from `expect`. */
export function builtinsFor(job: Job, testing: object): Record<BuiltinModule, unknown> {
  const stepwright = {
    ...testing,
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
    get crypto() {
      return library('crypto').node;
    },
    url: withUrlClasses({
      fileURLToPath: (url: string | URL) => pathOf(new URL(url)),
      pathToFileURL: (file: string) =>
        new URL(`file://${encodeURI(path.resolve(file)).replace(/[?#]/g, encodeURIComponent)}`),
    }),
    ...systemModulesFor(job),
  };
}
