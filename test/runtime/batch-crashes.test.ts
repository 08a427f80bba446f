import { expect, test } from 'vitest';
import { NetworkPolicy } from '../../shared/network/policy.ts';
import { createRun } from '../../shared/runs/lifecycle/start.ts';
import { drive } from '../../shared/runtime/local/drive.ts';
import { OnceKeys } from '../../shared/storage/once.ts';
import { RunStore } from '../../shared/storage/run-store.ts';
import { readStoredWorkflow } from '../../shared/workflow/parse/read-workflow.ts';
import { claims, desk, filing, overHttp, statusesOf } from '../runs/desk.ts';
import { dyingAfter } from '../support/dying.ts';
import { testHome } from '../support/engine.ts';
import { report, requestOf } from '../support/runs.ts';
import { bundleOf, workflowFiles } from '../support/workflows.ts';

const { submit, look_up } = overHttp;

test.each([
  ['one lane', { concurrency: 1 }, 'a'],
  ['two lanes', { concurrency: 2 }, 'ab'],
])('a batch in %s whose process dies at any write is resumed, and sends each item once', async (_how, lanes, ids) => {
  const portal = await desk();
  const home = await testHome({ policy: new NetworkPolicy([portal.host]) });
  const successor = { ...home, processes: { ...home.processes, stateOf: () => 'dead' } };
  const workflow = filing({ ...lanes, setup: undefined, flow: 'submit', check: 'look_up' }, { submit, look_up });
  let writes = 0;
  for (let hasDied = true; hasDied; writes++) {
    portal.filed.length = 0;
    const bundle = { ...bundleOf(workflowFiles(workflow)), name: `dies-at-${writes}` };
    const store = await createRun(home, bundle, readStoredWorkflow(bundle), requestOf(claims(portal, ids)));
    const { fate, stores } = dyingAfter(home, writes);
    await drive(stores, new RunStore(stores.storage, store.id), {}).catch(() => expect(fate.hasDied).toBe(true));
    hasDied = fate.hasDied;
    if (!(await store.run()).endedAt) await drive(successor, store, { resume: {} });

    const run = await report(store);
    const keys = await new OnceKeys(home.storage, bundle.name).list();
    const allDone = [...ids].map(() => 'done');
    expect({ writes, filed: portal.filed.toSorted().join(''), ok: run.ok, done: run.items.done }).toEqual({
      writes,
      filed: ids,
      ok: true,
      done: ids.length,
    });
    expect([writes, await statusesOf(run), keys.map(({ state }) => state)]).toEqual([
      writes,
      allDone.join(' '),
      allDone,
    ]);
    expect(run.files.map(({ path }) => path)).toEqual(['results.csv']);
  }
  expect(writes).toBeGreaterThan(20);
});
