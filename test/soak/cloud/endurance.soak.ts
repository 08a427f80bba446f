import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { openExecutions } from '../../../shared/storage/open-executions.ts';
import { checkResults, resultsIn } from '../../runs/jobs.ts';
import { account, startPortal } from '../../sites/portal/portal.ts';
import { requestOf } from '../../support/runs.ts';
import { ended } from '../../support/stack.ts';
import { output, to } from '../../support/workflows.ts';
import { deployMs, executionOf, openAccount } from '../../cloud/account.ts';
import { refusal } from '../../cloud/offline/calls.ts';

const seed = Number(process.env.SEED ?? Date.now() % 1e6);
const counting = {
  maxSteps: 2000,
  nodes: {
    count: {
      run: async ({ page }) => {
        const n = await page.evaluate(() => (globalThis.n = (globalThis.n ?? 0) + 1));
        return require('stepwright').handoff({ to: n < 1010 ? 'count' : 'done', output: n });
      },
      transitions: to('count', 'done'),
    },
    done: output,
  },
};

const wide = {
  nodes: {
    all: { type: 'each', items: '${dictionary.items}', flow: 'double', next: 'done' },
    double: { exec: () => ({ output: (dictionary.item *= 2) }) },
    done: output,
  },
};

const cloud = await openAccount();
const portal = await startPortal({ delayMs: 40 });
let stack;
afterAll(portal.close);
beforeAll(async () => {
  await cloud.bootstrap();
  stack = await cloud.deploy({
    stack: 'Soak',
    folders: ['workflows'],
    workflows: { counting, wide },
    allowHosts: portal.host,
  });
}, deployMs);

test(
  `with random kills, duplicates and faults, no claim is filed twice and every run ends (SEED=${seed})`,
  { timeout: 1_800_000 },
  async () => {
    const dice = fc.sample(fc.noBias(fc.nat(999)), { seed, numRuns: 100_000 });
    const chance = (inAThousand) => dice.pop() < inAThousand;
    const seen = { kills: 0, duplicates: 0, refused: 0, lost: 0 };
    for (const [key, value] of Object.entries(account))
      await stack.profiles.set('clinic', key.toUpperCase(), { value });

    onTestFinished(
      cloud.intercept(async (call, pass) => {
        if (!call.worker) return pass();
        if (call.action === 'SendMessage' && chance(500) && ++seen.duplicates) await pass();
        if (chance(10) && ++seen.refused) return refusal(call, 503, 'ServiceUnavailable', 'Refused on purpose.');
        if (chance(10) && ++seen.lost) return pass().then(() => Promise.reject(new Error('Lost on purpose.')));
        // Just after a step is marked as acting, and just before it is committed, a death matters most.
        const isDelicate = call.action === 'UpdateItem' && /"(actedAt|lastStep)"/.test(call.bytes);
        if (seen.kills < 40 && chance(isDelicate ? 80 : 4) && ++seen.kills)
          void sleep(dice.pop() / 3).then(() => call.worker.kill());
        return pass();
      }),
    );

    const bundle = await stack.bundleOf('file-claims');
    const records = await Promise.all(
      Array.from({ length: 12 }, async (_, run) => {
        const claims = Array.from({ length: 4 }, (_, claim) => ({
          id: `C-${run}-${claim}`,
          member: '01',
          date: '2026-01-05',
          amount: 10,
        }));
        return ended(
          await stack.start(bundle, { ...requestOf({ inputs: { portal: portal.url, claims } }), profile: 'clinic' }),
        );
      }),
    );

    const received = portal.received.map(({ id }) => id);
    const completed = records.filter(({ status }) => status === 'completed');
    const unknown = records.reduce((sum, { items }) => sum + items.unknown, 0);
    console.log(
      `Seed ${seed}: ${JSON.stringify(seen)}; ${unknown} claims unknown; ${completed.length} of 12 runs completed; ${received.length} of 48 claims received.`,
    );
    expect(records.filter(({ status }) => status !== 'completed')).toEqual([]);
    for (const { download } of records) {
      const rows = resultsIn(await download('results.csv'));
      expect(rows).toHaveLength(4);
      checkResults(rows, portal.received);
    }
    expect(Math.min(seen.kills, seen.duplicates, completed.length)).toBeGreaterThan(5);
    await cloud.sweep();
    await expect.poll(() => openExecutions(stack.stores.storage).query()).toEqual([]);
  },
);

test(
  'after 1,000 steps a run passes into a successor execution, on the same live page',
  { timeout: 1_800_000 },
  async () => {
    const { id, status, steps, variables } = await ended(
      await stack.start(await stack.bundleOf('counting'), requestOf({})),
    );
    expect([status, steps.length, variables.output]).toEqual(['completed', 1011, 1010]);
    const [lead, successor] = await Promise.all(
      [id, `${id}-root-from-1000`].map((name) => cloud.historyOf(executionOf(stack, 'counting', name))),
    );
    expect([lead.tasks.length, lead.tasks.at(-2), successor.tasks.length]).toEqual([1002, 'Successor', 12]);
    expect(lead.events.length).toBeLessThan(10_000);
  },
);

test('an each over 1,000 items completes, with its results in order', { timeout: 3_600_000 }, async () => {
  const items = Array.from({ length: 1000 }, (_, index) => index);
  const { id, status, variables, dictionary } = await ended(
    await stack.start(await stack.bundleOf('wide'), requestOf({ inputs: { items } })),
  );
  const doubled = items.map((item) => item * 2);
  expect([status, variables.branches.map(({ result }) => result), dictionary.items.map(({ item }) => item)]).toEqual([
    'completed',
    doubled,
    doubled,
  ]);
  const { events, tasks } = await cloud.historyOf(executionOf(stack, 'wide', id));
  expect([events.filter(({ type }) => type === 'MapStateEntered').length, tasks.at(-2)]).toEqual([2, 'Successor']);
});
