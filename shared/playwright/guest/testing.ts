// The parts of Playwright Test, besides `expect`, that the body of a ported test uses.
import { TimeoutError } from 'playwright-client';
import { logger } from '../../sandbox/guest/console.ts';
import { defineLazily, library } from '../../sandbox/guest/libraries.ts';

interface StepInfo {
  skip(condition?: unknown): void;
}

const log = logger('info');

async function step(title: string, body: (step: StepInfo) => unknown, { timeout = 0 } = {}): Promise<unknown> {
  const skipped = new Error(`The step "${title}" was skipped.`);
  const skip = (...args: unknown[]): void => {
    if (args.length === 0 || args[0]) throw skipped;
  };
  const late = Promise.withResolvers<never>();
  const tooLate = new TimeoutError(`Step timeout of ${timeout}ms exceeded.`);
  const timer = timeout > 0 ? setTimeout(() => late.reject(tooLate), timeout) : undefined;
  log(title);
  try {
    return await Promise.race([body({ skip }), late.promise]);
  } catch (error) {
    if (error !== skipped) throw error;
    return undefined;
  } finally {
    clearTimeout(timer);
  }
}

function test(): never {
  throw new TypeError(
    "A script has no test runner. Export the test's body instead: export default async ({ page }) => { … }",
  );
}

test.step = Object.assign(step, { skip: async (): Promise<void> => undefined });

export const testing = { test: defineLazily(test, ['expect'], () => library('expect')), errors: { TimeoutError } };
