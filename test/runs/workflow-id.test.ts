import { expect, test } from 'vitest';
import { OnceKeys } from '../../shared/storage/once.ts';
import { testRuntime } from '../support/runtime.ts';
import { site } from '../support/site.ts';
import { output } from '../support/workflows.ts';

test("once keys belong to the workflow's id, which is by default its name", async () => {
  const portal = await site({ '/submit': 'R-1' });
  const { run, stores, name } = await testRuntime({ allow: [portal.host] });
  const submit = {
    exec: async ({ site }) => ({ receipt: await Http.post(`${site}/submit`, 'C-1') }),
    props: { site: '${variables.site}' },
    once: 'claim',
    error: 'end',
  };
  const runWith = (id?: string) => run({ id, nodes: { submit, end: output } }, { site: portal });

  const first = await runWith();
  expect((await runWith(name)).variables.error).toMatchObject({ name: 'AlreadyDone', runId: first.id });
  expect(portal.hits('/submit')).toHaveLength(1);

  // This key is what a workflow of another name, with no id, would have left.
  const original = new OnceKeys(stores.storage, `${name}-original`);
  await original.take('claim', { owner: 'owner', runId: 'earlier', node: 'submit' }, expect.unreachable);
  await original.settle('claim', 'owner', 'done');
  expect((await runWith(`${name}-original`)).variables.error).toMatchObject({ name: 'AlreadyDone', runId: 'earlier' });

  await runWith(`${name}-other`);
  expect(portal.hits('/submit')).toHaveLength(2);
});
