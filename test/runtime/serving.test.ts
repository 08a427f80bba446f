// The parts of `serve` in this process. The tests make each poll themselves.
import fs from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { jsonOf } from '../../shared/api/body.ts';
import { limits } from '../../shared/core/limits.ts';
import { findRuns } from '../../shared/runs/lifecycle/list.ts';
import { readRecord } from '../../shared/runs/lifecycle/record.ts';
import { LocalService } from '../../shared/runtime/local/serve/local-service.ts';
import { LocalTriggers } from '../../shared/runtime/local/serve/local-triggers.ts';
import { Supervisor } from '../../shared/runtime/local/serve/supervisor.ts';
import { WorkflowFolders } from '../../shared/runtime/local/serve/workflow-folders.ts';
import { TestClock } from '../support/clock.ts';
import { testHome } from '../support/engine.ts';
import { tempFolder, writeFiles } from '../support/folders.ts';
import { inARow, output, workflowFiles } from '../support/workflows.ts';

async function serving(workflows) {
  const [folder, clock, pause, warnings] = [
    tempFolder(),
    new TestClock('2026-01-05T01:00Z'),
    new AbortController(),
    [],
  ];
  for (const [name, workflow] of Object.entries(workflows)) writeFiles(`${folder}/${name}`, workflowFiles(workflow));
  const home = await testHome({ clock });
  const warn = (text) => warnings.push(text);
  const [folders, supervisor] = [new WorkflowFolders(folder, warn), new Supervisor(home, pause.signal, warn)];
  const service = new LocalService(home, folders, supervisor, []);
  onTestFinished(() => (pause.abort(), supervisor.settled()));
  return {
    ...{ folder, clock, home, folders, service, warn, warnings },
    async start(name) {
      const store = await service.start(await service.bundleOf(name), { inputs: {}, cookies: {}, uploads: [] });
      await supervisor.settled();
      return store;
    },
    /** Lets time pass, and then runs what one poll starts. */
    async after(ms) {
      await supervisor.settled();
      await clock.skip(ms);
      await supervisor.poll();
      await supervisor.settled();
    },
  };
}

const waiting = (time, more = {}) => ({ ...more, nodes: inARow({ wait: { type: 'wait', for: time }, done: output }) });
const statusOf = async (store) => (await store.run()).status;

test('runs that wait for a lock leave the slots to other runs, and keep their order', async () => {
  const { start, after } = await serving({ locked: waiting('1h', { lock: 'portal' }), free: waiting('1m') });
  const locked = [];
  while (locked.length < limits.servedRunsAtOnce + 2) locked.push(await start('locked'));
  const free = await start('free');
  await after(1000);
  await after(60_000);
  expect(await statusOf(free)).toBe('completed');
  await after(3_600_000);
  await after(0);
  expect(await Promise.all(locked.slice(0, 3).map(statusOf))).toEqual(['completed', 'running', 'queued']);
});

test('a run that cannot be read holds up no other', async () => {
  const { start, after, home, warnings } = await serving({ free: waiting('1m') });
  const [unreadable, sound] = [await start('free'), await start('free')];
  await home.storage.records.update({ partition: `run#${unreadable.id}`, sort: 'run' }, { set: { format: 99 } });
  await after(61_000);
  expect([await statusOf(sound), warnings]).toEqual(['completed', [expect.stringContaining(unreadable.id)]]);
});

test('a run whose workflow has been removed takes its answer, and completes', async () => {
  const nodes = inARow({
    ask: { type: 'ask', question: 'Which?' },
    done: { ...output, result: '${variables.answer}' },
  });
  const { start, after, folder, folders, service } = await serving({ asking: { nodes }, other: waiting('1m') });
  const store = await start('asking');
  fs.rmSync(`${folder}/asking`, { recursive: true });
  folders.refresh();
  await service.answer(store, { answer: 'This' });
  await after(0);
  expect(await readRecord(store)).toMatchObject({ status: 'completed', result: 'This' });
});

test.each([[{ upload: 'reports/' }], [{ schedule: '0 2 * * *' }]])(
  'the trigger %j starts one run though its first try fails',
  async (trigger) => {
    const { clock, home, folders, service, warn, warnings } = await serving({
      job: { triggers: [trigger], nodes: { done: output } },
    });
    const triggers = new LocalTriggers(service, home.folder, warn);
    writeFiles(home.folder, { 'inbox/reports/a.txt': 'A' });
    vi.spyOn(home.storage.blobs, 'put').mockRejectedValueOnce(new Error('The disk is full.'));
    for (const ms of [0, 3_600_000, 1000, 1000]) {
      await clock.skip(ms);
      await triggers.poll(folders.lastValid());
    }
    expect(await Array.fromAsync(findRuns(home.storage, {}))).toHaveLength(1);
    expect(warnings).toEqual([expect.stringContaining('will try again: The disk is full.')]);
  },
);

test('a body that is not JSON is not said back', async () => {
  const refused = jsonOf(new Request('http://127.0.0.1/', { method: 'POST', body: '{"answer": my-password}' }));
  await expect(refused).rejects.toThrow(/^The body is not valid JSON: it has an unexpected character\. [\w ]+\.$/);
});
