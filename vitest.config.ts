import { defineConfig } from 'vitest/config';
import { compileCache, whatIsMissing } from './test/cloud/offline/install.ts';

const onBothDrivers = ['test/api/runs.test.ts', 'test/storage/ports.test.ts', 'test/upgrade/upgrade.test.ts'];

// In a stack these take too long for `npm test`, so that half is a soak.
const slowInAStack = [
  'test/engine/{routing,args,failure}.test.ts',
  'test/engine/{nodes,scripts}/*.test.ts',
  'test/engine/keen.test.ts',
  'test/api/!(runs).test.ts',
  'test/runs/*.test.ts',
  'test/agent/{fallback,llm}.test.ts',
  'test/workflows/{patterns,examples,typescript}.test.ts',
  'test/credentials/in-scripts.test.ts',
  'test/system/files.test.ts',
  'test/console/runs.test.ts',
];

export default defineConfig(({ mode }) => {
  const kind = mode === 'soak' ? 'soak' : 'test';
  const project = (name, settings) => ({ extends: true, test: { name, ...settings } });
  const local = project('local', { include: [`test/**/*.${kind}.ts`], exclude: ['test/cloud/**'] });
  const properties = project('properties', {
    include: ['test/properties/*.test.ts'],
    env: { SEED: process.env.SEED ?? String(Date.now() % 1e6), RUNS: process.env.RUNS ?? '100' },
    testTimeout: 3_000_000,
  });
  const here = kind === 'test' ? [local] : [local, properties];
  const inTheCloud = [
    project('stack', {
      include: [...(kind === 'test' ? onBothDrivers : slowInAStack), 'test/**/*.stack.ts'],
      globalSetup: 'test/cloud/shared-stack.ts',
    }),
    project('cloud', { include: [`test/cloud/**/*.${kind}.ts`], globalSetup: 'test/cloud/programs.ts' }),
  ];
  const missing = whatIsMissing();
  if (missing) reportLeftOut(missing);

  return {
    test: {
      projects: missing ? here : [...here, ...inTheCloud],
      // Tests start real browsers. These bound a hang; they measure nothing.
      testTimeout: 300_000,
      hookTimeout: 300_000,
      expect: { requireAssertions: true, poll: { timeout: 200_000, interval: 25 } },
      // Much of a test's time is waiting.
      maxWorkers: 3,
      maxConcurrency: 16,
      // The tests start hundreds of Node processes, and each would compile the same code.
      env: { NODE_COMPILE_CACHE: compileCache },
      setupFiles: ['test/support/setup.ts'],
    },
  };
});

function reportLeftOut(missing) {
  const what = `test/cloud/, and the run of these files against a stack:\n  ${onBothDrivers.join('\n  ')}`;
  const message = `The offline cloud cannot be set up. ${missing}\nLeft out: ${what}`;
  if (process.env.CI) throw new Error(message);
  if (process.listeners('exit').some(({ name }) => name === 'sayWhatWasLeftOut')) return;
  // Last, where it is read.
  process.on('exit', function sayWhatWasLeftOut() {
    console.error(`\n${message}\n`);
  });
}
