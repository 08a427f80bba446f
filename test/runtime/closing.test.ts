import fs from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { Lease } from '../../shared/engine/state/lease.ts';
import { endFlow } from '../../shared/engine/state/transitions.ts';
import { finishRun } from '../../shared/runs/lifecycle/finish.ts';
import { wipeOverdueRuns } from '../../shared/runs/lifecycle/retention.ts';
import { createRun } from '../../shared/runs/lifecycle/start.ts';
import { closeRun, sweep } from '../../shared/runtime/aws/close.ts';
import { drive } from '../../shared/runtime/local/drive.ts';
import { LocalRuntime } from '../../shared/runtime/local/local-runtime.ts';
import { openExecutions } from '../../shared/storage/open-executions.ts';
import { outbox } from '../../shared/storage/outbox.ts';
import { RunStore } from '../../shared/storage/run-store.ts';
import { readStoredWorkflow } from '../../shared/workflow/parse/read-workflow.ts';
import { TestClock } from '../support/clock.ts';
import { dyingAfter } from '../support/dying.ts';
import { testHome } from '../support/engine.ts';
import { tempFolder } from '../support/folders.ts';
import { report } from '../support/runs.ts';
import { bundleOf, output, workflowFiles } from '../support/workflows.ts';

const completed = { status: 'completed', outcome: 'success', result: 1 };
const cancelled = { status: 'cancelled', reason: 'user_requested', error: null };
const webhooks = [{ url: 'https://example.test/hook', secret: '##HOOK##' }];
const bundle = bundleOf(workflowFiles({ deliver: 'out', webhooks, nodes: { done: output } }));
const workflow = readStoredWorkflow(bundle);
const upload = { name: 'a', size: 1, modified: 0 };

/** A run whose flow has ended, with everything that closing it must deal with. */
async function endedRun(home, ending, request = {}) {
  const store = await createRun(home, bundle, workflow, { inputs: {}, cookies: {}, uploads: [], ...request });
  const copyTo = (key) => home.storage.blobs.put(key, Buffer.from('A'));
  for (const folder of ['downloads', 'workspace']) await store.folder(folder).stage([{ ...upload, copyTo }]);
  const value = home.cipher.seal('pin', store.sealedAs.answer);
  await store.secrets.put('answer', { value });
  await store.questions.put('root', { id: 'q', answer: value, closed: true });
  await store.session().set('key', 1);
  await using lease = await Lease.take(store, home);
  await lease.apply(endFlow(await store.values.write(ending)));
  return store;
}

async function closeLocally(stores, id) {
  await using lease = await Lease.take(new RunStore(stores.storage, id), stores);
  await finishRun(stores, lease);
}
const machines = { describe: async () => ({ status: 'FAILED' }) };
const closeInAStack = (stores, id) => closeRun(stores, machines, { run: id, execution: `machine:${id}` });
const ifAlreadyEnded = (error) => expect(error.message).toMatch(/has (already|completed|ended)/);

/** Each is what a command or a function does, with the clean-up that goes with it. */
const successors = {
  resume: async (home, store) => {
    await wipeOverdueRuns(home, store.id);
    await drive(home, store, { resume: {} }).catch(ifAlreadyEnded);
  },
  cancel: async (home, store) => {
    await new LocalRuntime(home).cancel(store).catch(ifAlreadyEnded);
    await wipeOverdueRuns(home);
  },
  'any other run': (home) => wipeOverdueRuns(home),
  'a retry of finish': (home, store) => closeInAStack(home, store.id),
  'the sweep': async (home) => {
    await Array.fromAsync(sweep(home, machines));
    await wipeOverdueRuns(home);
  },
};

describe('after a crash at each write of its closing', () => {
  test.each([
    ['completed', 'resume', completed],
    ['completed', 'any other run', completed],
    ['cancelled', 'cancel', cancelled],
    ['failed', 'any other run', completed],
    ['completed', 'a retry of finish', completed],
    ['failed', 'the sweep', completed],
  ])('a %s run is closed once by %s', async (status, successor, ending) => {
    const isInAStack = ['a retry of finish', 'the sweep'].includes(successor);
    const clock = new TestClock();
    const home = await testHome({ clock });
    let crashes = 0;
    // The first write takes the lease, and the second tells others that a closing has begun.
    for (let writes = successor === 'any other run' ? 2 : 1; ; writes++, crashes++) {
      const id = `run-${writes}`;
      const store = await endedRun(home, ending, { id, execution: isInAStack ? `machine:${id}` : undefined });
      // A delivery that is repeated after the ending was announced must not change that ending.
      home.deliver = async () => {
        if (status === 'failed' || (await outbox(home.storage).query({ prefix: `${id}#` })).length > 0)
          throw new Error('Refused.');
      };
      const { stores, fate } = dyingAfter(home, writes);
      await (isInAStack ? closeInAStack : closeLocally)(stores, id).catch(() => expect(fate.hasDied).toBe(true));
      if (!fate.hasDied) break;
      await clock.skip(60_000);
      await successors[successor](home, store);

      const [record, run] = [await report(store), await store.run()];
      const notices = await outbox(home.storage).query({ prefix: `${id}#` });
      expect(
        {
          status: record.status,
          ends: record.events.filter(({ type }) => type === 'run.ended').map(({ status, time }) => [status, time]),
          notices: notices.map(({ item }) => item.notice.status),
          answers: [...(await store.secrets.query()), ...(await store.questions.query())],
          kept: [!!run.request, (await store.folder('workspace').everything()).size, await store.session().all()],
          executions: await openExecutions(home.storage).query(),
        },
        `after ${writes} writes`,
      ).toEqual({
        status,
        ends: [[status, record.endedAt]],
        notices: isInAStack ? [status, status] : [status],
        answers: [],
        kept: status === 'completed' ? [false, 0, {}] : [true, 1, { key: 1 }],
        executions: [],
      });
    }
    expect(crashes).toBeGreaterThan(8);
  });
});

test('a run that has completed but is not closed cannot be run again from a node', async () => {
  const home = await testHome();
  const store = await endedRun(home, completed);
  await expect(drive(home, store, { resume: { from: 'done' } })).rejects.toThrow('Resume it without --from');
});

test('a run that cannot be deleted is reported, holds up no other, and is tried again', async () => {
  const clock = new TestClock();
  const home = await testHome({ clock });
  for (const id of ['a', 'stuck', 'z']) {
    await endedRun(home, completed, { id, driver: { folder: tempFolder() } });
    await closeLocally(home, id);
  }
  await clock.skip(31 * 86_400_000);
  const { blobs } = home.storage;
  const deleteFolder = blobs.deleteFolder.bind(blobs);
  const refusing = vi
    .spyOn(blobs, 'deleteFolder')
    .mockImplementation((folder) =>
      folder.includes('stuck') ? Promise.reject(new Error('EACCES')) : deleteFolder(folder),
    );
  const left = () => fs.readdirSync(`${home.folder}/blobs/runs`);
  expect([await wipeOverdueRuns(home), left()]).toEqual([[expect.stringMatching(/run stuck.*EACCES/)], ['stuck']]);
  refusing.mockRestore();
  expect([await wipeOverdueRuns(home), left()]).toEqual([[], []]);
});
