import { expect, test } from 'vitest';
import { OnceKeys } from '../../shared/storage/once.ts';
import { testRuntime } from '../support/runtime.ts';
import { site } from '../support/site.ts';
import { output, taking } from '../support/workflows.ts';

const props = { site: '${variables.site}', id: '${variables.id}' };
const submitting = (fields = {}) => ({
  exec: async ({ site, id }) => ({ receipt: await Http.post(`${site}/submit`, id) }),
  props,
  once: 'claim-${variables.id}',
  error: 'end',
  ...fields,
});
const twenty = Array.from({ length: 20 }, (_, index) => index);

test('twenty runs that race for one once key submit once', async () => {
  const portal = await site({ '/submit': 'R-1' });
  const { run } = await testRuntime({ allow: [portal.host] });
  const workflow = { nodes: { main: submitting(), end: output } };
  const records = await Promise.all(twenty.map(() => run(workflow, { site: portal, inputs: { id: 'C-1' } })));
  const [winner, ...others] = records.toSorted((a, b) => Number(!!a.variables.error) - Number(!!b.variables.error));

  expect(portal.hits('/submit')).toHaveLength(1);
  for (const { variables } of others)
    expect(variables.error).toMatchObject({
      name: expect.toBeOneOf(['AlreadyDone', 'OutcomeUnknown']),
      runId: winner.id,
    });
  // Also in another version.
  const later = await run({ ...workflow, title: 'Changed' }, { site: portal, inputs: { id: 'C-1' } });
  expect(later.variables.error).toMatchObject({ name: 'AlreadyDone', runId: winner.id, result: { receipt: 'R-1' } });
});

test('a visit that failed leaves its key unknown, unless it released it, and an empty key is refused', async () => {
  const { run, stores, name } = await testRuntime();
  const main = {
    once: 'claim-${variables.id}',
    error: 'end',
    instructions: 'Never.',
    inputs: taking('id'),
    run: ({ args }) => {
      if (args.id === 'free') require('system/once').release();
      throw new Error('Broken');
    },
  };
  const errorOf = async (id) =>
    (await run({ captureFailures: false, nodes: { main, end: output } }, { inputs: { id } })).variables.error.name;
  const twice = async (id) => [await errorOf(id), await errorOf(id)];
  expect(await Promise.all([twice('held'), twice('free'), errorOf(' ')])).toEqual([
    ['Error', 'OutcomeUnknown'],
    ['Error', 'Error'],
    'InvalidInput',
  ]);
  expect(await new OnceKeys(stores.storage, name).list()).toMatchObject([
    { key: 'claim-held', state: 'unknown', node: 'main' },
  ]);
  const look = { exec: () => ({ held: Once.find('claim-held'), isFree: !Once.find('claim-free') }) };
  expect((await run({ nodes: { look } })).variables).toMatchObject({
    held: { state: 'unknown', runId: expect.any(String) },
    isFree: true,
  });
});

test('twenty runs with one lock never overlap, and start in order', async () => {
  const gate = Promise.withResolvers();
  const portal = await site({ '/in': ({ body }) => (body === '0' ? gate.promise : '') });
  const { start, run, cancel, name } = await testRuntime({ allow: [portal.host] });
  const nodes = {
    enter: { exec: ({ site, id }) => Http.post(`${site}/in`, id, { timeout: 200_000 }), props },
    leave: { exec: ({ site, id }) => Http.post(`${site}/out`, id), props },
  };
  const workflow = { lock: `${name}-\${variables.account}`, finally: 'leave', nodes };

  const runs = [];
  for (const id of twenty) runs.push(await start(workflow, { site: portal, inputs: { id, account: 'a' } }));
  const dropped = await start(workflow, { site: portal, inputs: { id: 'dropped', account: 'a' } });
  expect((await runs[1].store.run()).status).toBe('queued');
  await cancel(dropped.store);
  expect(await dropped.ended).toMatchObject({ status: 'cancelled', steps: [] });
  expect(
    (await run({ ...workflow, finally: undefined, nodes: { end: output } }, { inputs: { account: 'b' } })).ok,
  ).toBe(true);
  await expect(start(workflow, { inputs: {} })).rejects.toThrow('In lock, ${variables.account} is empty');

  gate.resolve('');
  await Promise.all(runs.map(({ ended }) => ended));
  expect(portal.requests.map(({ path, body }) => `${path} ${body}`)).toEqual(
    twenty.flatMap((id) => [`/in ${id}`, `/out ${id}`]),
  );
});
