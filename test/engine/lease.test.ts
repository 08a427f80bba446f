import { expect, test, vi } from 'vitest';
import { Lease } from '../../shared/engine/state/lease.ts';
import { joinLock } from '../../shared/runs/queue/lock.ts';
import { wipeOverdueRuns } from '../../shared/runs/lifecycle/retention.ts';
import { TestClock } from '../support/clock.ts';
import { prepare } from '../support/engine.ts';
import { site } from '../support/site.ts';
import { output, pathOf, to } from '../support/workflows.ts';

const elsewhere = (services) => ({ ...services, processes: { self: 'another machine', stateOf: () => 'unknown' } });

test('a holder that cannot be seen keeps the lease until it runs out, and then can write nothing', async () => {
  const clock = new TestClock();
  const { services, store } = await prepare({ nodes: { end: output } }, { clock });
  const quiet = { ...elsewhere(services), leaseTimings: { ...services.leaseTimings, refreshMs: 1e6 } };
  await using first = await Lease.take(store, quiet);
  await expect(Lease.take(store, quiet)).rejects.toThrow('live process');
  await clock.skip(31_000);
  await using second = await Lease.take(store, quiet);
  await expect(first.confirm()).rejects.toThrow('taken over');
  await expect(first.apply({ seq: 9 })).rejects.toThrow('taken over');
  expect((await second.refresh()).seq).toBe(0);
});

test('two callers that take the lock for one run at once both have it, and the run stays running', async () => {
  const { services, store } = await prepare({ lock: 'portal', nodes: { end: output } });
  const lock = await joinLock(services, await store.run());
  await lock.advance();
  expect(await Promise.all([lock.take(store), lock.take(store)])).toEqual([true, true]);
  expect((await store.run()).status).toBe('running');
});

test('a step whose result was stored is not run again, and its record is whole', async () => {
  const portal = await site();
  const first = async (page) => void (await page.request.post(dictionary.site));
  const { store, go } = await prepare(
    { nodes: { first: { run: first, transitions: to('end') }, end: output } },
    { site: portal },
  );
  const publish = store.publishStep.bind(store);
  vi.spyOn(store, 'publishStep').mockImplementationOnce(publish).mockRejectedValue(new Error('Died after the commit'));
  await expect(go()).rejects.toThrow('Died after the commit');
  store.publishStep.mockRestore();
  expect([pathOf(await go({ resume: {} })), portal.requests.length]).toEqual([['first', 'end'], 1]);
});

test("a failed run's state is kept for a day, and its record and downloads after that", async () => {
  const fails = async () => {
    for (const folder of ['workspace', 'downloads']) require('fs').writeFileSync(`${folder}/file`, 'x');
    throw new Error('No');
  };
  const clock = new TestClock();
  const workflow = { captureFailures: false, nodes: { fails: { run: fails } } };
  const { services, store, go } = await prepare(workflow, { clock });
  await go();
  const kept = async () => {
    await wipeOverdueRuns(services);
    return [
      (await store.folder('workspace').everything()).size,
      !!(await store.flow()).checkpoint,
      (await store.folder('downloads').everything()).size,
    ];
  };
  await clock.skip(23 * 3_600_000);
  expect(await kept()).toEqual([1, true, 1]);
  await clock.skip(2 * 3_600_000);
  await expect(go({ resume: { from: 'fails' } })).rejects.toThrow('is gone');
  expect(await kept()).toEqual([0, false, 1]);
});
