import os from 'node:os';
import { defineConfig } from 'vitest/config';
import { memoryFolder } from './test/support/memory-folder.ts';
import { compileCache } from './test/support/programs.ts';
import { SlowestFirst } from './test/support/sequencer.ts';

/** `npm test` runs these on this machine, and `npm run test-cloud` runs them again against one deployed stack. */
const onBothRuntimes = [
  'test/engine/{routing,args,failure,keen}.test.ts',
  'test/engine/{nodes,scripts}/*.test.ts',
  'test/api/*.test.ts',
  'test/runs/*.test.ts',
  'test/agent/{fallback,llm}.test.ts',
  'test/agent/reach.test.ts',
  'test/workflows/{patterns,examples,typescript}.test.ts',
  'test/credentials/in-scripts.test.ts',
  'test/network/certificates.test.ts',
  'test/browser/settings.test.ts',
  'test/system/files.test.ts',
  'test/system/pdf.test.ts',
  'test/sandbox/crypto.test.ts',
  'test/agent/read-file.test.ts',
  'test/tables/in-scripts.test.ts',
  'test/storage/ports.test.ts',
  'test/console/{graph,roles,runs,run-list,start,evidence,takeover}.test.ts',
  'test/upgrade/upgrade.test.ts',
];

/** A soak runs these against a Chromium that it reaches over CDP, and that shares no folder with them. */
const inARemoteBrowser = [
  'test/sandbox/{expect,parity,api-responses}.test.ts',
  'test/browser/{downloads,live-page,settings}.test.ts',
  'test/engine/{routing,args,failure}.test.ts',
  'test/engine/{nodes,scripts}/*.test.ts',
  'test/runs/*.test.ts',
  'test/agent/{credentials,fallback,reach,tools}.test.ts',
  'test/credentials/in-scripts.test.ts',
  'test/system/files.test.ts',
];

const withOwnAccount = { globalSetup: 'test/cloud/programs.ts' };
const withSharedStack = { globalSetup: 'test/cloud/shared-stack.ts' };
/** A worker keeps its modules, sandboxes and CLI process from one file to the next, and runs borrow a Chromium. */
const staysWarm = { isolate: false, unstubEnvs: true, provide: { staysWarm: true } };
const inMemory = { env: { TMPDIR: memoryFolder() ?? os.tmpdir() } };
const project = (name, include, settings = {}) => ({ extends: true, test: { name, include, ...settings } });

const projectsByMode = {
  test: [project('local', ['test/**/*.test.ts'], { exclude: ['test/cloud/**'], ...staysWarm, ...inMemory })],
  cloud: [
    project('stack', [...onBothRuntimes, 'test/**/*.stack.ts'], withSharedStack),
    project('cloud', ['test/cloud/**/*.test.ts'], withOwnAccount),
  ],
  soak: [
    project('local', ['test/soak/*.soak.ts']),
    project('chromium', ['test/{browser,network}/*.test.ts', 'test/sandbox/{expect,parity}.test.ts'], {
      env: { STEPWRIGHT_CHROMIUM: '/usr/bin/chromium' },
    }),
    project('remote', inARemoteBrowser, { setupFiles: ['test/soak/remote-setup.ts'], maxConcurrency: 1 }),
    project('properties', ['test/properties/*.test.ts'], {
      env: { SEED: process.env.SEED ?? String(Date.now() % 1e6), RUNS: process.env.RUNS ?? '100' },
      testTimeout: 3_000_000,
    }),
    project('stack', ['test/**/*.stack.ts'], withSharedStack),
    project('cloud', ['test/soak/cloud/*.soak.ts'], withOwnAccount),
  ],
};

export default defineConfig(({ mode }) => ({
  test: {
    sequence: { setupFiles: 'list', ...(mode === 'test' && { sequencer: SlowestFirst }) },
    projects: projectsByMode[mode],
    // Tests start real browsers. These limits only end a hang, and measure nothing.
    testTimeout: 300_000,
    hookTimeout: 300_000,
    expect: { requireAssertions: true, poll: { timeout: 200_000, interval: 50 } },
    // That is more than two cores can keep busy, because much of a test's time is waiting.
    maxWorkers: mode === 'test' ? 4 : 3,
    maxConcurrency: 16,
    // The tests start hundreds of Node processes, and each would compile the same code.
    env: { NODE_COMPILE_CACHE: compileCache },
    fsModuleCache: true,
    setupFiles: ['test/support/setup.ts'],
  },
}));
