import * as buffer from 'buffer';
import path from 'path';
import type { BuiltinModule } from '../../workflow/modules.ts';
import type { Job } from '../messages.ts';
import { exportsOfBundle } from './bundles.ts';
import { pathOf } from './fs/calls.ts';
import fs, { promises } from './fs/index.ts';
import { handoff } from './handoff.ts';
import { utility } from './host.ts';
import { systemModulesFor } from './system/index.ts';

export function builtinsFor(job: Job): Record<BuiltinModule, unknown> {
  let matchers: { expect: unknown } | undefined;
  const stepwright = {
    handoff,
    get expect() {
      return (matchers ??= exportsOfBundle('expect', utility({ op: 'loadExpect' })) as { expect: unknown }).expect;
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
    url: {
      URL,
      URLSearchParams,
      fileURLToPath: (url: string | URL) => pathOf(new URL(url)),
      pathToFileURL: (file: string) =>
        new URL(`file://${encodeURI(path.resolve(file)).replace(/[?#]/g, encodeURIComponent)}`),
    },
    ...systemModulesFor(job),
  };
}
